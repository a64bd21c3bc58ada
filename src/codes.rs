//! The codes of problems. `docs/problems.md` says what each means, and a test holds the two together.

/// Verdicts on an object. `checks` in beget.yaml and the object's own annotation can turn these down or off.
pub const ADJUSTABLE: &[&str] = &[
    "address", "api-version", "cel", "conflict", "cron", "dangling", "duplicate", "duplicate-host", "enum",
    "external-host", "format", "helm-hook", "idle-rule", "immutable", "label", "local-config", "missing-namespace", "missing-reference", "name", "no-schema",
    "node-port", "not-checked", "one-sided-rule", "partial-reply", "path", "pattern", "plain-secret", "port", "quantity", "range", "required",
    "selector", "size", "unknown-field", "unknown-kind", "wrong-type",
];
