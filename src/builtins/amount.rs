//! A Kubernetes quantity in a `spec`, which keeps the spelling that it was given.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::api::resource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::quantity::Quantity;
use crate::value::Value;

/// A quantity, such as `500m`, `4` or `16Gi`.
#[derive(Clone, Deserialize)]
pub struct Amount(Value);

impl Amount {
    /// To compute with.
    pub fn size(&self) -> Quantity {
        Quantity::of(&self.0).unwrap_or_default()
    }

    /// To write in a manifest.
    pub fn quantity(&self) -> resource::Quantity {
        match self.0.as_str() {
            Some(text) => resource::Quantity(text.into()),
            None => resource::Quantity(self.0.to_string()),
        }
    }
}

impl From<&str> for Amount {
    fn from(text: &str) -> Amount {
        Amount(text.into())
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "format": "quantity"})
    }
}

pub fn quantities(amounts: &BTreeMap<String, Amount>) -> BTreeMap<String, resource::Quantity> {
    amounts
        .iter()
        .map(|(name, amount)| (name.clone(), amount.quantity()))
        .collect()
}
