//! Fields that a server with the default feature gates accepts and then drops.

struct Gated {
    go_type: &'static str,
    field: &'static str,
    /// The first release that keeps it.
    since: u32,
}

const fn gated(go_type: &'static str, field: &'static str, since: u32) -> Gated {
    Gated {
        go_type,
        field,
        since,
    }
}

const GATED: &[Gated] = &[gated("core.v1.PodSpec", "resources", 34)];

pub fn disabled_fields(go_type: &str, minor: u32) -> Vec<&'static str> {
    let mut fields = Vec::new();
    for gated in GATED {
        if gated.go_type == go_type && minor < gated.since {
            fields.push(gated.field);
        }
    }
    fields
}
