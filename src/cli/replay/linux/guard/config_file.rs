//! Vets what `--config-file` names, and hands etcd a confined copy.
//!
//! The copy is made line by line, so that etcd finds the same mistakes in it. A line must have one
//! key or one item. Anchors, tags, escapes and the like could hide a key, and are refused.

use super::flags::{self, Kind};
use super::{Guard, Vetted};
use crate::cli::replay::linux::stop::{Done, Stop, refuse, unknown};
use std::fs;
use std::path::Path;

const SECTIONS: [(&str, &str); 2] =
    [("client-transport-security", ""), ("peer-transport-security", "peer-")];
const FILE_BYTES: u64 = 1 << 20;

impl Guard<'_> {
    /// Writes a confined copy of the configuration file to `copy`, where no command of the scenario
    /// can change it before etcd reads it. Returns the file's name as written, or `None` if the
    /// line names no file.
    pub fn config_file(&mut self, vetted: &mut Vetted, copy: &Path) -> Done<Option<String>> {
        let named = vetted.settings.iter().filter(|(flag, _)| flag == "config-file");
        let Some(argument) = named.map(|(_, file)| file).rfind(|file| !file.is_empty()).cloned()
        else {
            return Ok(None);
        };
        let written = self.files.as_written(&argument);
        let original = self.files.real(&written);
        let Some(metadata) = fs::metadata(&original).ok().filter(fs::Metadata::is_file) else {
            // There is no such file, and etcd should report that itself. Give it a path at which no
            // file can appear meanwhile.
            if original.is_dir() {
                fs::create_dir(copy)?;
            }
            vetted.rename(&argument, copy);
            return Ok(Some(written));
        };
        if metadata.len() > FILE_BYTES {
            return refuse(format!("{written} is too large for a configuration file"));
        }
        vetted.settings.clear();
        let text = self.confine_yaml(&String::from_utf8_lossy(&fs::read(&original)?), vetted);
        fs::write(copy, text.map_err(|why| Stop::Refused(format!("in {written}, {why}")))?)?;
        fs::set_permissions(copy, metadata.permissions())?;
        let owner = std::os::unix::fs::MetadataExt::uid(&metadata);
        std::os::unix::fs::chown(copy, Some(owner), None)?;
        vetted.rename(&argument, copy);
        Ok(Some(written))
    }

    fn confine_yaml(&mut self, text: &str, vetted: &mut Vetted) -> Done<String> {
        let (mut copy, mut prefix, mut key) = (String::new(), "", "");
        for line in text.lines() {
            // Allow only tabs and printable ASCII, since YAML takes some others for line breaks.
            if line.chars().any(|char| char != '\t' && !(' '..='~').contains(&char)) {
                return unknown(format!("the line `{line}`"));
            }
            let content = line.trim_start();
            let indent = &line[..line.len() - content.len()];
            if content.is_empty() || content.starts_with('#') || content == "---" {
                copy += line;
            } else if let Some(item) = content.strip_prefix("- ") {
                copy += &format!("{indent}- {}", self.scalar(key, item, vetted)?);
            } else if let Some((name, value)) = content.split_once(':') {
                let section = SECTIONS.iter().find(|(section, _)| *section == name);
                if indent.is_empty() || section.is_some() {
                    prefix = section.map_or("", |(_, prefix)| prefix);
                }
                key = name;
                let flag = format!("{prefix}{key}");
                let flag = if flags::of_server(&flag).is_some() { &flag } else { key };
                let space = &value[..value.len() - value.trim_start().len()];
                if space.is_empty() && !value.is_empty() {
                    return unknown(format!("the line `{content}`"));
                }
                copy += &format!("{indent}{key}:{space}{}", self.value(flag, value, vetted)?);
            } else {
                return unknown(format!("the line `{content}`"));
            }
            copy.push('\n');
        }
        Ok(copy)
    }

    fn value(&mut self, key: &str, value: &str, vetted: &mut Vetted) -> Done<String> {
        let value = value.split(" #").next().unwrap_or_default().trim();
        let Some(list) = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
            return self.scalar(key, value, vetted);
        };
        Ok(format!("[{}]", super::each(list, |item| self.scalar(key, item, vetted))?))
    }

    fn scalar(&mut self, key: &str, text: &str, vetted: &mut Vetted) -> Done<String> {
        let kind = self.config_key(key)?;
        let text = text.split(" #").next().unwrap_or_default().trim();
        let unquote = |quote| Some((quote, text.strip_prefix(quote)?.strip_suffix(quote)?));
        let (quote, value) = unquote("'").or_else(|| unquote("\"")).unwrap_or(("", text));
        let has_syntax = value.starts_with(['&', '*', '!', '|', '>', '{', '[', '?'])
            || value.contains(": ")
            || value.starts_with("- ");
        if value.contains(['\'', '"', '\\']) || quote.is_empty() && has_syntax {
            return unknown(format!("the value {text}"));
        }
        // The sample that comes with etcd lists many keys without a value.
        if value.is_empty() || kind == Kind::Refused && value == "false" {
            return Ok(text.to_owned());
        }
        let value = self.confine(key, kind, value)?;
        vetted.settings.push((key.to_owned(), value.clone()));
        Ok(format!("{quote}{value}{quote}"))
    }

    /// Looks up a key. One that etcd does not know is harmless, because etcd ignores it. But a key
    /// without `-` or `_` could match the name of a Go field, so it must be on the list.
    fn config_key(&self, key: &str) -> Done<Kind> {
        let is_section = SECTIONS.iter().any(|(section, _)| *section == key);
        if is_section || ["allowed-cn", "allowed-hostname"].contains(&key) {
            return Ok(Kind::Plain);
        }
        let may_be_ignored = flags::is_word(key) && key.contains(['-', '_']);
        match flags::of_server(key) {
            Some(kind) => Ok(kind),
            None if may_be_ignored && !self.release.server_reads(&key.to_ascii_lowercase())? => {
                Ok(Kind::Plain)
            }
            None => unknown(format!("the key {key}")),
        }
    }
}

impl Vetted {
    /// Puts `copy` wherever the configuration file was named.
    fn rename(&mut self, file: &str, copy: &Path) {
        let (copy, mut follows_flag) = (copy.display().to_string(), false);
        let is_flag =
            |word: &str| word.starts_with('-') && word.trim_start_matches('-') == "config-file";
        for word in &mut self.arguments {
            match word.split_once('=') {
                _ if follows_flag && word == file => word.clone_from(&copy),
                Some((flag, value)) if is_flag(flag) && value == file => {
                    *word = format!("{flag}={copy}");
                }
                _ => {}
            }
            follows_flag = is_flag(word);
        }
        for (name, value) in &mut self.variables {
            if name == "ETCD_CONFIG_FILE" && !value.is_empty() {
                value.clone_from(&copy);
            }
        }
    }
}
