//! OpenSSH's formats, as a Container needs them: the server's settings, public keys and the client's command.

use crate::syntax;

/// Where sshd listens in the pod.
pub const PORT: i32 = 2222;

const PROXY_COMMAND: &str = "openssl s_client -quiet -verify_quiet -verify_return_error -verify_hostname %h -connect %h:443 -servername %h";

/// A ConfigMap's folder is writable by all, though mounted read-only, so `StrictModes` would refuse it.
pub fn sshd_config(user: &str) -> String {
    format!(
        "Port {PORT}\n\
         HostKey /run/beget/host_key\n\
         PidFile none\n\
         AllowUsers {user}\n\
         AuthorizedKeysFile /etc/beget/authorized_keys\n\
         StrictModes no\n\
         AuthenticationMethods publickey\n\
         PasswordAuthentication no\n\
         KbdInteractiveAuthentication no\n\
         PermitRootLogin prohibit-password\n\
         ClientAliveInterval 60\n\
         Subsystem sftp internal-sftp\n"
    )
}

pub fn authorized_keys(keys: &[String]) -> String {
    keys.iter().map(|key| format!("{}\n", key.trim())).collect()
}

/// Logs in through TLS, by whose server name the ingress controller finds the pod.
pub fn login_command(user: &str, host: &str) -> String {
    format!("ssh -o ProxyCommand='{PROXY_COMMAND}' {user}@{host}")
}

/// A type, its base64 blob and perhaps a comment. The blob's first field is the type again.
pub fn is_public_key(line: &str) -> bool {
    if line.contains(['\n', '\r']) {
        return false;
    }
    let mut words = line.split_ascii_whitespace();
    let Some(key_type) = words.next() else {
        return false;
    };
    let Some(blob) = words.next().and_then(syntax::base64) else {
        return false;
    };
    let Some(fields) = blob_fields(&blob) else {
        return false;
    };
    fields.len() > 1 && fields[0] == key_type.as_bytes()
}

/// Each field follows its length, in four bytes. `None` if the blob ends within one.
fn blob_fields(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !blob.is_empty() {
        let (length, rest) = blob.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        blob = rest;
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOB: &str = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

    #[test]
    fn only_one_whole_public_key_passes() {
        let key = format!("ssh-ed25519 {BLOB}");
        let cases = [
            ("no comment", key.clone(), true),
            ("a comment", format!("{key} ada at home"), true),
            ("empty", String::new(), false),
            ("another type", format!("ssh-rsa {BLOB}"), false),
            ("cut short", key[..key.len() - 4].into(), false),
            ("bytes left over", format!("{key}AAAA"), false),
            (
                "only the type",
                format!("ssh-ed25519 {}", &BLOB[..20]),
                false,
            ),
            ("two lines", format!("{key}\n{key}"), false),
            ("options", format!("no-pty {key}"), false),
        ];
        for (name, line, expected) in cases {
            assert_eq!(is_public_key(&line), expected, "{name}");
        }
    }
}
