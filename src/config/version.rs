//! Whether this version of beget may read a beget.yaml.

use semver::{Version, VersionReq};

use super::Place;
use crate::problem::Problem;
use crate::value::Value;

const BEGET_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The file has not been validated yet. What has the wrong type is left to the schema.
pub(super) fn check(file: &Value, top: &Place) -> Result<(), Problem> {
    if let Some(requires) = file["requires"].as_str() {
        check_requires(requires, &top.below("requires"))?;
    }
    if file["version"].as_int().is_some_and(|version| version > 1) {
        let message = format!("beget {BEGET_VERSION} reads only `version: 1`");
        return Err(top.below("version").error(message).hint("upgrade beget"));
    }
    Ok(())
}

fn check_requires(requires: &str, place: &Place) -> Result<(), Problem> {
    let Ok(range) = VersionReq::parse(requires) else {
        return Err(place
            .error(format!("`{requires}` is not a range of versions"))
            .hint("write it as in `>=0.1` or `>=0.1, <0.3`"));
    };
    if Version::parse(BEGET_VERSION).is_ok_and(|version| range.matches(&version)) {
        return Ok(());
    }
    let message = format!("this repository requires beget {requires}, and this is {BEGET_VERSION}");
    Err(place
        .error(message)
        .hint("install a version that fits, so that laptops and CI agree"))
}
