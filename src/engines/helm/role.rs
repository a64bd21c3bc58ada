//! What Helm takes a chart's file for.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Metadata,
    Values,
    Schema,
    Template,
    Crds,
    /// A chart that this one depends on.
    Archive,
    /// It is only there for `.Files`.
    Other,
}

impl Role {
    /// `path` counts from a chart's folder, and may lead into a chart that it depends on.
    pub fn of(path: &str) -> Role {
        if let Some(dependency) = path.strip_prefix("charts/") {
            return match dependency.split_once('/') {
                Some((_, inner)) => Role::of(inner),
                None if dependency.ends_with(".tgz") => Role::Archive,
                None => Role::Other,
            };
        }
        match path {
            "Chart.yaml" => Role::Metadata,
            "values.yaml" => Role::Values,
            "values.schema.json" => Role::Schema,
            _ if path.starts_with("templates/") => Role::Template,
            _ if path.starts_with("crds/") => Role::Crds,
            _ => Role::Other,
        }
    }
}
