//! Tells whether two URLs name one Git repository, whichever protocol they use.

pub fn is_same_repository(a: &str, b: &str) -> bool {
    !a.is_empty() && canonical(a) == canonical(b)
}

/// `host/path`, in lower case. The port goes, as it differs by protocol.
fn canonical(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let address = match url.split_once("://") {
        Some((_, address)) => address.to_owned(),
        None => url.replacen(':', "/", 1),
    };
    let (authority, path) = address.split_once('/').unwrap_or((&address, ""));
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let host = host_and_port.split(':').next().unwrap_or_default();
    // GitHub, GitLab and Azure DevOps have such hosts for SSH.
    let host = host
        .trim_start_matches("ssh.")
        .trim_start_matches("altssh.");
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    if host == "dev.azure.com" {
        parts.retain(|part| !matches!(*part, "v3" | "_git"));
    }
    // Bitbucket Server has this before the project, over HTTP alone.
    if let ["scm", _, _] = parts[..] {
        parts.remove(0);
    }
    let path = parts.join("/");
    format!("{host}/{}", path.strip_suffix(".git").unwrap_or(&path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_one_repository_are_equal() {
        let cases = [
            ("ssh://git@example.com/org/fleet.git", true),
            ("ssh://git@example.com:2222/org/fleet", true),
            ("ssh://git@ssh.example.com:443/org/fleet", true),
            ("git@example.com:org/fleet.git", true),
            ("example.com:/org/fleet", true),
            ("https://user:p@ss@Example.com/Org/fleet.git/", true),
            ("https://example.com/scm/org/fleet.git", true),
            ("https://example.com/org/fleet-2", false),
            ("https://example.com/org/fleet/more", false),
            ("https://example.org/org/fleet", false),
            ("/org/fleet", false),
            ("", false),
        ];
        for (url, expected) in cases {
            let found = is_same_repository(url, "https://example.com/org/fleet");
            assert_eq!(found, expected, "{url}");
        }
        assert!(is_same_repository(
            "git@ssh.dev.azure.com:v3/org/project/fleet",
            "https://org@dev.azure.com/org/project/_git/fleet"
        ));
    }
}
