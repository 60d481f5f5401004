//! `make-cert` and `openssl`, which make and read real certificates with this machine's OpenSSL.

use super::{Invocation, Needs, Tool};
use crate::cli::replay::linux::host::HostId;
use crate::cli::replay::linux::process::{self, Process};
use crate::cli::replay::linux::stop::{Done, Stop, refuse, unknown};
use raftlab::etcd::printed::Printed;
use raftlab::etcd::{CertificateOrder, CertificateUsage, OpensslQuery};
use raftlab::scenario::CommandLine;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const TOOLS: [Tool; 2] = [
    Tool { name: "make-cert", needs: Needs::Nothing, vet: |line| order(line).map(drop), run: make },
    Tool { name: "openssl", needs: Needs::Nothing, vet: |line| files(line).map(drop), run: read },
];

/// The least configuration that `openssl req` and `openssl ca` accept. A certificate's extensions
/// are appended to it.
const CONFIGURATION: &str = "[req]\ndistinguished_name = name\n[name]\n[ca]\ndefault_ca = own\n\
    [own]\ndatabase = index\nnew_certs_dir = .\nrand_serial = yes\ndefault_md = sha256\n\
    policy = policy\nx509_extensions = extensions\n[policy]\ncommonName = supplied\n[extensions]\n";

fn need_openssl() -> Done {
    let version = process::system("openssl").arg("version").output();
    version.map(drop).map_err(|_| Stop::Skipped("certificates need `openssl`".into()))
}

fn order(line: &CommandLine) -> Done<CertificateOrder> {
    need_openssl()?;
    if line.user.as_deref().is_some_and(|user| user != "root") {
        return refuse("on real etcd, only root runs `make-cert`: use `chown` afterwards");
    }
    CertificateOrder::parse(&line.arguments).or_else(|error| refuse(format!("make-cert: {error}")))
}

/// The arguments that are paths.
fn files(line: &CommandLine) -> Done<Vec<&str>> {
    need_openssl()?;
    let query = OpensslQuery::parse(&line.arguments).or_else(|error| refuse(error.to_string()))?;
    // OpenSSL accepts a URL wherever it accepts a file, so refuse anything that could be one.
    match query.files().into_iter().find(|file| file.contains(':') || file.starts_with('-')) {
        Some(file) => unknown(format!("`{file}` as a file for openssl")),
        None => Ok(query.files()),
    }
}

fn read(invocation: &mut Invocation) -> Done<Printed> {
    let files = files(invocation.line)?;
    let confine = |word: &String| {
        if files.contains(&word.as_str()) {
            invocation.files().argument(word)
        } else {
            word.clone()
        }
    };
    let arguments: Vec<_> = invocation.line.arguments.iter().map(confine).collect();
    invocation.system("openssl", &arguments)
}

fn make(invocation: &mut Invocation) -> Done<Printed> {
    let (order, mut printed) = (order(invocation.line)?, Printed::default());
    let all = &invocation.run.hosts;
    let named = order.hosts.iter().map(|name| match all.iter().position(|it| it.name == *name) {
        Some(host) => Ok(host),
        None => refuse(format!("make-cert: no host is called {name}")),
    });
    let mut hosts = named.collect::<Done<Vec<_>>>()?;
    if hosts.is_empty() {
        hosts.push(invocation.host);
    }
    for host in hosts {
        let scratch = tempfile::tempdir_in(invocation.run.directory)?;
        let signed = sign(invocation, &order, host, scratch.path())?;
        if signed.code != 0 {
            return Ok(signed);
        }
        for (ending, mode) in [("key", 0o600), ("crt", 0o644)] {
            let file = format!("{}.{ending}", order.name);
            install(&scratch.path().join(ending), &path_on(invocation, host, &file), mode)?;
        }
        if let Some(name) = order.authority.as_ref().filter(|_| host != invocation.host) {
            let file = format!("{name}.crt");
            install(&invocation.path(&file), &path_on(invocation, host, &file), 0o644)?;
        }
        let on = &invocation.run.hosts[host].name;
        printed.print(format!("wrote {0}.crt and {0}.key on {on}", order.name));
    }
    Ok(printed)
}

/// Leaves the files `key` and `crt` in `scratch`.
fn sign(
    invocation: &mut Invocation,
    order: &CertificateOrder,
    host: HostId,
    scratch: &Path,
) -> Done<Printed> {
    let extensions = extensions(invocation, order, host)?;
    fs::write(scratch.join("cnf"), format!("{CONFIGURATION}{extensions}"))?;
    fs::write(scratch.join("index"), "")?;
    let openssl = |fixed: &str, more: &[String]| {
        let mut command = process::system("openssl");
        command.args(fixed.split(' ')).args(more).current_dir(scratch);
        Process::client(command, "")?.finish()
    };
    let request = "req -config cnf -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
                   -keyout key -out csr -subj";
    openssl(request, &[format!("/CN={}", order.common_name)])?;

    let (start, end) = order.dates(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    let date = |at| jiff::Timestamp::constant(at as i64, 0).strftime("%Y%m%d%H%M%SZ").to_string();
    let mut more = vec!["-startdate".to_owned(), date(start), "-enddate".to_owned(), date(end)];
    if let Some(name) = &order.authority {
        let file = |ending| invocation.path(&format!("{name}.{ending}")).display().to_string();
        more.extend(["-cert".to_owned(), file("crt"), "-keyfile".to_owned(), file("key")]);
    } else {
        more.extend(["-selfsign", "-keyfile", "key"].map(String::from));
    }
    openssl("ca -config cnf -batch -notext -in csr -out crt", &more)
}

fn extensions(invocation: &mut Invocation, order: &CertificateOrder, host: HostId) -> Done<String> {
    let is_authority = if order.authority.is_none() { "TRUE" } else { "FALSE" };
    let mut lines = format!("basicConstraints = critical,CA:{is_authority}\n");
    if let Some(usage) = order.only_for {
        let usage = if usage == CertificateUsage::Server { "serverAuth" } else { "clientAuth" };
        lines += &format!("extendedKeyUsage = {usage}\n");
    }
    let network = &mut invocation.run.network;
    // On loopback every peer dials from 127.0.0.1, and etcd would look a certificate's name up in
    // the machine's DNS.
    if network.namespaces.is_none() && order.names.is_some() {
        return Err(Stop::Skipped("`make-cert --san` needs namespaces".into()));
    }
    let place = network.addresses.places[host].clone();
    let own = [&place.ip.to_string(), &network.addresses.written(host), &place.host];
    let (mut dns, mut ips) = (Vec::new(), Vec::new());
    for name in order.names_for(own.map(String::as_str)) {
        match name.parse() {
            Ok(ip) => ips.push(format!("IP:{}", network.addresses.real(ip))),
            Err(_) => dns.push(format!("DNS:{name}")),
        }
    }
    dns.extend(ips);
    if !dns.is_empty() {
        lines += &format!("subjectAltName = {}\n", dns.join(","));
    }
    Ok(lines)
}

/// A relative path starts from the working directory of the host that runs the tool.
fn path_on(invocation: &Invocation, host: HostId, file: &str) -> PathBuf {
    let file = raftlab::etcd::files::path::absolute(&invocation.files().directory, file);
    invocation.run.hosts[host].files.real(&file)
}

/// A file that exists keeps its owner and mode.
fn install(from: &Path, to: &Path, mode: u32) -> Done {
    to.parent().map(fs::create_dir_all).transpose()?;
    let text = fs::read(from)?;
    let mut file =
        OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(to)?;
    Ok(file.write_all(&text)?)
}
