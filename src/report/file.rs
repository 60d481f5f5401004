//! One file of a report, from its bytes.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::Refusal;
use super::text::head;
use crate::scenario::decode;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// How many bytes at the start of a file are checked for a zero byte, which marks it as binary. A
/// log that was being written during a crash may have zero bytes too, but not this early.
const OPENING_BYTES: usize = 64;

/// One pasted text or dropped file.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// Why [`File::read`] gave no file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unreadable {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("cannot unpack {0}, which is damaged or cut short: {1}. `zcat` prints what is left")]
    Gzip(String, io::Error),
    #[error("cannot read {0}: {1}")]
    Source(String, io::Error),
}

impl File {
    /// Reads text, or text that gzip has compressed. It stops, and refuses the file, as soon as
    /// there are more than `room` bytes of it.
    pub fn read(name: &str, mut source: impl Read, room: usize) -> Result<File, Unreadable> {
        let mut magic = Vec::new();
        let unread = |error| Unreadable::Source(name.to_owned(), error);
        source.by_ref().take(2).read_to_end(&mut magic).map_err(unread)?;
        let source = magic.as_slice().chain(source);
        let text = if magic == GZIP_MAGIC {
            let damaged = |error| Unreadable::Gzip(name.to_owned(), error);
            text_of(name, MultiGzDecoder::new(source), room).map_err(damaged)?
        } else {
            text_of(name, source, room).map_err(unread)?
        };
        Ok(File { name: name.to_owned(), text: text? })
    }
}

fn text_of(name: &str, source: impl Read, room: usize) -> io::Result<Result<String, Refusal>> {
    let (mut source, mut bytes) = (source.take(room as u64 + 1), Vec::new());
    source.by_ref().take(OPENING_BYTES as u64).read_to_end(&mut bytes)?;
    if is_binary(&decode(&bytes)) {
        return Ok(Err(Refusal::NotText(name.to_owned())));
    }
    source.read_to_end(&mut bytes)?;
    Ok(if bytes.len() > room { Err(Refusal::TooLarge) } else { Ok(decode(&bytes).into_owned()) })
}

pub(super) fn is_binary(text: &str) -> bool {
    head(text, OPENING_BYTES).contains('\0')
}
