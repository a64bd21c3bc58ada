//! Every code that a problem can have. The tables in `docs/problems.md` are made from this one.

use std::fmt;

use super::Severity;

/// Who may give a code another level than its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdjustableBy {
    /// What it reports leaves no way to go on, or is not about an object.
    Nobody,
    /// Only `checks` in beget.yaml, as it is about no object.
    Repository,
    /// `checks` in beget.yaml, and the annotation `beget.dev/checks` on the object.
    RepositoryOrObject,
}

/// Declares the enum and its table together, so that no code can be left out of either.
macro_rules! codes {
    ($($variant:ident: $name:literal, $level:ident, $adjustable_by:ident, $meaning:literal;)*) => {
        /// Its name is public, and never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// In order of name.
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }

            pub fn default_level(self) -> Severity {
                match self {
                    $(Code::$variant => Severity::$level,)*
                }
            }

            pub fn adjustable_by(self) -> AdjustableBy {
                match self {
                    $(Code::$variant => AdjustableBy::$adjustable_by,)*
                }
            }

            /// Its sentence in the manual, in Markdown.
            #[cfg(test)]
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Code::$variant => $meaning,)*
                }
            }
        }
    };
}

codes! {
    AbandonedOutput: "abandoned-output", Warning, Nobody,
        "No environment renders this folder any more.";
    Address: "address", Error, RepositoryOrObject,
        "An IP address or a range is not valid.";
    ApiVersion: "api-version", Error, RepositoryOrObject,
        "The kind is not served in this version.";
    ApplyOrder: "apply-order", Warning, RepositoryOrObject,
        "Flux or Argo CD [gets to an object too early](appliers.md#order).";
    BreaksBuild: "breaks-build", Error, Nobody,
        "Kustomize, Flux or Argo CD would fail on an object, or read it as another.";
    Cel: "cel", Error, RepositoryOrObject,
        "A CRD's CEL rule fails.";
    CoOwned: "co-owned", Warning, Repository,
        "In the cluster, an earlier manager [still holds Git's fields](drift.md#warnings-and-notes), or has left a copy of the object.";
    Config: "config", Error, Nobody,
        "beget.yaml, or `applier.template`, is not valid.";
    Conflict: "conflict", Error, RepositoryOrObject,
        "Fields exclude each other.";
    Cron: "cron", Error, RepositoryOrObject,
        "A schedule or a time zone is not valid.";
    Cycle: "cycle", Error, Nobody,
        "A parent yields itself.";
    Dangling: "dangling", Error, RepositoryOrObject,
        "A name refers to nothing in the same object, such as a mount to no volume.";
    Denied: "denied", Error, Nobody,
        "A change has a denied risk.";
    Deprecated: "deprecated", Warning, RepositoryOrObject,
        "An API version or a field is deprecated: in the environment's release of Kubernetes, or by a kind's schema.";
    Duplicate: "duplicate", Error, RepositoryOrObject,
        "A list has the same item or key twice.";
    DuplicateClaim: "duplicate-claim", Error, Nobody,
        "Two parents claim one realm, client ID, IAM role, SSH host or Helm release.";
    DuplicateHost: "duplicate-host", Warning, RepositoryOrObject,
        "Two objects claim one host.";
    DuplicateKey: "duplicate-key", Error, Nobody,
        "A key is repeated. In a chart's output, it is a warning and the last wins.";
    DuplicateObject: "duplicate-object", Error, Nobody,
        "Two sources give one object.";
    Empty: "empty", Error, Nobody,
        "An environment would be left with nothing.";
    EmptyFile: "empty-file", Warning, Nobody,
        "An input, or a file of CRDs, Helm values or Kustomize resources, is empty.";
    Encoding: "encoding", Error, Nobody,
        "A file is neither UTF-8 nor UTF-16.";
    Encrypted: "encrypted", Error, Nobody,
        "A SOPS file would have to be changed or split.";
    Enum: "enum", Error, RepositoryOrObject,
        "The value is not one of the choices.";
    ExternalHost: "external-host", Warning, RepositoryOrObject,
        "An App names a host, which a NetworkPolicy cannot allow.";
    ForeignFile: "foreign-file", Error, Nobody,
        "Someone else's file, or a link, is in the output's way. One that was listed by hand is a warning.";
    Format: "format", Error, RepositoryOrObject,
        "The value is not base64, a date, a percentage or the like.";
    FrozenOutput: "frozen-output", Error, Nobody,
        "A frozen parent's folder is damaged, or nothing vouches for it.";
    Git: "git", Error, Nobody,
        "Git failed, or lacks a revision.";
    HelmHook: "helm-hook", Note, RepositoryOrObject,
        "A chart's test, delete or rollback hook is dropped.";
    HelmVersion: "helm-version", Warning, RepositoryOrObject,
        "A chart's output holds the version of Helm, so it differs between machines.";
    Hermetic: "hermetic", Error, Nobody,
        "`--hermetic` refuses a generator.";
    IdleRule: "idle-rule", Warning, RepositoryOrObject,
        "An App's rule has less effect than it seems to.";
    Immutable: "immutable", Error, RepositoryOrObject,
        "The server will refuse the update. As an error, it is the risk `rejected`.";
    Internal: "internal", Error, Nobody,
        "beget has a bug.";
    InvalidSpec: "invalid-spec", Error, Nobody,
        "A built-in kind refuses its parent.";
    Io: "io", Error, Nobody,
        "A file cannot be read or written.";
    Kustomization: "kustomization", Error, Nobody,
        "A kustomization among the inputs would lose its effect.";
    Kustomize: "kustomize", Error, Nobody,
        "The Kustomize overlay changes an identity, or adds a parent.";
    Label: "label", Error, RepositoryOrObject,
        "A label or an annotation's key is not valid.";
    Limit: "limit", Error, Nobody,
        "Something is over one of the [limits](#limits).";
    LimitRange: "limit-range", Error, RepositoryOrObject,
        "A pod or a claim is outside the bounds of a LimitRange.";
    LocalConfig: "local-config", Warning, RepositoryOrObject,
        "Kustomize will drop the object.";
    Logic: "logic", Error, Nobody,
        "A kind's generator failed.";
    LogicWarning: "logic-warning", Warning, RepositoryOrObject,
        "A kind's Starlark [warns of its parent](starlark.md#fail-and-warn).";
    MissingNamespace: "missing-namespace", Error, RepositoryOrObject,
        "A namespaced object has no namespace.";
    MissingPath: "missing-path", Error, Nobody,
        "A path does not exist.";
    MissingReference: "missing-reference", Warning, RepositoryOrObject,
        "A Service, claim, storage class, port or realm is missing beside its siblings, Flux waits for something that is not there, or a template's path is not where the output is.";
    MovedOutput: "moved-output", Warning, Nobody,
        "An environment's output was at another path, where Flux or Argo CD may still look.";
    Name: "name", Error, RepositoryOrObject,
        "A name is not valid.";
    NearMiss: "near-miss", Error, Nobody,
        "A kind looks like a typo of one that has a generator.";
    NestedFreeze: "nested-freeze", Error, Nobody,
        "A frozen kind is under a parent that is not frozen.";
    NoBaseline: "no-baseline", Warning, Nobody,
        "There is no earlier output to judge risks against. With `--deny`, it is an error unless the environment may be new.";
    NoDecryption: "no-decryption", Error, RepositoryOrObject,
        "Flux or Argo CD cannot decrypt a SOPS file. For Argo CD, where a plugin may, this is a warning.";
    NoRepository: "no-repository", Error, Nobody,
        "There is no beget.yaml.";
    NoSchema: "no-schema", Note, RepositoryOrObject,
        "The kind is not checked, as its CRD is not in `crds`. `beget fetch --crds` saves it from a cluster.";
    NodePort: "node-port", Error, RepositoryOrObject,
        "A node port is outside the default range.";
    NotAnObject: "not-an-object", Error, Nobody,
        "A document lacks `apiVersion`, `kind` or `metadata.name`.";
    NotApplied: "not-applied", Warning, RepositoryOrObject,
        "A change does not reach the cluster, because of an annotation or of [who manages it](preview-risks.md), or [does not reach Keycloak](kinds/keycloak.md#taking-something-away).";
    NotChecked: "not-checked", Note, RepositoryOrObject,
        "beget cannot tell what the server will do. Where it cannot tell what Flux or Argo CD will do, this is a warning.";
    NotCheckedOut: "not-checked-out", Error, Nobody,
        "A submodule, a sparse checkout, `core.symlinks=false`, Git LFS or git-crypt leaves out what beget must read.";
    NotCompared: "not-compared", Warning, Nobody,
        "Part of the earlier output cannot be read, or is not what beget wrote, or a parent's update cannot be judged. With `--deny`, it is an error.";
    NotDrift: "not-drift", Note, Repository,
        "The cluster lacks an object, or has another value, [and is meant to](drift.md#warnings-and-notes).";
    NotFollowed: "not-followed", Warning, RepositoryOrObject,
        "beget does not follow a field or a source of a previewed parent, so its children may be others.";
    NotRepeatable: "not-repeatable", Error, Nobody,
        "A hook or program answered differently when asked twice. In a preview, it is a note.";
    NotSearched: "not-searched", Warning, Repository,
        "`drift` may not list a kind across the cluster, so it has not seen what is left over. As a note, it lets `drift` exit 0.";
    OneSidedRule: "one-sided-rule", Warning, RepositoryOrObject,
        "Only one of two Apps has the rule for a call.";
    OutputFormat: "output-format", Error, Nobody,
        "The output is from a newer beget.";
    OutsideRepository: "outside-repository", Error, Nobody,
        "A path, a link or a base leads out of the repository.";
    PartialReply: "partial-reply", Warning, RepositoryOrObject,
        "A hook asks to be called again, or answers differently once it observes its children.";
    Patch: "patch", Error, Nobody,
        "A patch is not valid, or fails.";
    Path: "path", Error, RepositoryOrObject,
        "A path is not valid.";
    Pattern: "pattern", Error, RepositoryOrObject,
        "The value does not match the schema's pattern.";
    PlainSecret: "plain-secret", Warning, RepositoryOrObject,
        "A Secret would be committed in plain text.";
    PodSecurity: "pod-security", Error, RepositoryOrObject,
        "A pod breaks the Pod Security level that its Namespace enforces.";
    Policy: "policy", Error, RepositoryOrObject,
        "A ValidatingAdmissionPolicy denies an object, or a pod contradicts its class or its account.";
    Port: "port", Error, RepositoryOrObject,
        "A port's number or name is not valid.";
    Print: "print", Note, Nobody,
        "What Starlark printed.";
    Publish: "publish", Error, Nobody,
        "The target refuses, or must not be overwritten.";
    Quantity: "quantity", Error, RepositoryOrObject,
        "A quantity is not valid, or is over its limit.";
    Quota: "quota", Error, RepositoryOrObject,
        "A ResourceQuota has no room for an object, or needs a request or a limit that a pod lacks.";
    Range: "range", Error, RepositoryOrObject,
        "A number is out of bounds.";
    Recipients: "recipients", Warning, Repository,
        "A previewed object that Flux decrypts is [encrypted for other keys](reviewing.md#encrypted-files), or by other rules. For a new one with keys that are in use already, this is a note.";
    Recreated: "recreated", Warning, RepositoryOrObject,
        "An object that holds data is deleted at every sync or upgrade, or any object as it [changes owner](preview-risks.md#moves).";
    Replaced: "replaced", Warning, RepositoryOrObject,
        "Argo CD or Helm replaces an object at every sync or upgrade, and the server refuses that.";
    Required: "required", Error, RepositoryOrObject,
        "A field is missing.";
    RespelledNumber: "respelled-number", Warning, Nobody,
        "A value such as `012345` loses its zeros.";
    RunsAgain: "runs-again", Warning, RepositoryOrObject,
        "A TTL deletes a Job or a Workflow, and Flux or Argo CD creates it again.";
    Schema: "schema", Error, Nobody,
        "A JSON Schema is not valid.";
    Selector: "selector", Error, RepositoryOrObject,
        "A selector is not valid, or misses its template.";
    Size: "size", Error, RepositoryOrObject,
        "A string, a list or the data is too large or too small.";
    SkippedFile: "skipped-file", Warning, Nobody,
        "A manifest is not read, because of its name or its place.";
    Source: "source", Error, Nobody,
        "A chart, an artifact or a Git revision does not exist, is not valid, or is not what `beget.lock` has.";
    StaleAllow: "stale-allow", Note, Nobody,
        "An entry of `allow` matches no change.";
    Starlark: "starlark", Error, Nobody,
        "A Starlark file does not load.";
    StepSlip: "step-slip", Warning, RepositoryOrObject,
        "A Job's step would not start, or would run otherwise than it reads.";
    Substitution: "substitution", Error, Nobody,
        "Flux cannot substitute the variables of `postBuild`.";
    Tenant: "tenant", Error, Nobody,
        "A tenant's object reaches too far. As a warning, its annotation is overruled, or its folder's name takes a namespace.";
    TwoManagers: "two-managers", Warning, RepositoryOrObject,
        "An object gets a new owner, while the controller of its earlier parent still manages it.";
    Uncommitted: "uncommitted", Warning, Nobody,
        "`publish --branch` leaves uncommitted changes out.";
    UndefinedVariable: "undefined-variable", Error, RepositoryOrObject,
        "A variable of `postBuild` is not set. For a Flux that is known to allow it, this is a warning.";
    Unfetched: "unfetched", Error, RepositoryOrObject,
        "A chart, an artifact or a Git revision is not in the cache. It can be turned down only for previews.";
    UnknownBuiltin: "unknown-builtin", Error, Nobody,
        "`beget.dev` has no such kind or version.";
    UnknownField: "unknown-field", Error, RepositoryOrObject,
        "The schema has no such field.";
    UnknownKind: "unknown-kind", Error, RepositoryOrObject,
        "One of Kubernetes' own groups has no such kind.";
    UnknownValue: "unknown-value", Note, Repository,
        "`drift` cannot compare a value that is encrypted, or that only the cluster knows. As a warning, it keeps `drift` from exiting 0.";
    UnmatchedFreeze: "unmatched-freeze", Note, Nobody,
        "A pattern in `freeze` matches no input.";
    UnmatchedPatch: "unmatched-patch", Error, Repository,
        "A patch matches nothing. Only `checks` can adjust it.";
    UnmatchedPreview: "unmatched-preview", Note, Nobody,
        "A pattern in `preview` matches no input.";
    UnmatchedStateful: "unmatched-stateful", Warning, Nobody,
        "An entry of `stateful` nearly names a kind, or fits several.";
    Unprotected: "unprotected", Warning, RepositoryOrObject,
        "A change takes away what protects data from deletion, or [serving a kind](serving.md#protected-children) does.";
    Unread: "unread", Warning, Nobody,
        "`drift` cannot read some of Git's objects in the cluster, and so does not exit 0.";
    UnseenChildren: "unseen-children", Warning, Repository,
        "`drift` cannot compare a previewed parent's children, as beget cannot expand it. As a note, it lets `drift` exit 0.";
    Usage: "usage", Error, Nobody,
        "The command line is not valid.";
    Values: "values", Error, Nobody,
        "A value that a built-in kind needs is missing or mistyped.";
    WrongType: "wrong-type", Error, RepositoryOrObject,
        "The value has another type than the schema's.";
    YamlKey: "yaml-key", Error, Nobody,
        "kubectl would respell this key.";
    YamlSyntax: "yaml-syntax", Error, Nobody,
        "The file is not YAML.";
    YamlTag: "yaml-tag", Error, Nobody,
        "A tag is not known.";
}

impl Code {
    pub fn is_adjustable(self) -> bool {
        self.adjustable_by() != AdjustableBy::Nobody
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/problems.md");
    const HEAD: &str = "| Code | Level | Meaning |\n|---|---|---|\n";

    fn table(is_adjustable: bool) -> String {
        let mut table = String::from(HEAD);
        for code in Code::ALL {
            if code.is_adjustable() == is_adjustable {
                let level = code.default_level().name();
                table += &format!("| `{code}` | {level} | {} |\n", code.meaning());
            }
        }
        table
    }

    /// Replaces the first table below a heading.
    fn with_table(page: &str, heading: &str, table: &str) -> String {
        let section = page.find(heading).unwrap();
        let start = section + page[section..].find("| Code |").unwrap();
        let end = start + page[start..].find("\n\n").unwrap() + 1;
        [&page[..start], table, &page[end..]].concat()
    }

    /// `UPDATE=1` rewrites them.
    #[test]
    fn the_tables_in_the_manual_are_not_stale() {
        let written = std::fs::read_to_string(PAGE).unwrap();
        let adjustable = table(true);
        let others = table(false);
        let wanted = with_table(&written, "## Codes that you can adjust", &adjustable);
        let wanted = with_table(&wanted, "## Other codes", &others);
        if std::env::var("UPDATE").is_ok_and(|value| value == "1") {
            std::fs::write(PAGE, wanted).unwrap();
        } else {
            assert!(written == wanted, "run `UPDATE=1 cargo test --lib manual`");
        }
    }

    #[test]
    fn the_names_are_sorted_and_distinct() {
        for pair in Code::ALL.windows(2) {
            assert!(pair[0].name() < pair[1].name(), "{}", pair[1]);
        }
    }
}
