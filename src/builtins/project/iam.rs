//! The IAM roles of a Project, and of an App that mounts its buckets, for AWS Controllers for Kubernetes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::storage::{Access, S3};
use super::volume::Volume;
use crate::builtins::build::Build;
use crate::builtins::child_type::ChildType;
use crate::builtins::manifest::{VERBATIM, annotated, non_empty};
use crate::builtins::workload::SERVICE_ACCOUNT;
use crate::digest::fit;
use crate::syntax::Syntax;
use crate::value::{FieldPath, Value, from_json, value};

pub const ROLE: ChildType = ChildType::new("iam.services.k8s.aws/v1alpha1", "Role");
/// Names the role of a service account's pods.
pub const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

const VOLUMES_POLICY: &str = "s3-volumes";
const MOST_INLINE_CHARACTERS: usize = 10_240;

const ACCOUNT: Syntax = Syntax {
    test: |text| text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()),
    described: "an AWS account ID: 12 digits, in quotes",
};
const ISSUER: Syntax = Syntax {
    test: |text| text.contains('.') && !text.contains([' ', '*']),
    described: "the cluster's OIDC issuer, such as oidc.eks.eu-central-1.amazonaws.com/id/0A1B2C3D",
};
const ROLE_NAME: Syntax = Syntax {
    test: |text| {
        (1..=64).contains(&text.len())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_+=,.@-".contains(&byte))
    },
    described: "at most 64 letters, digits and `_+=,.@-`",
};
const ARN: Syntax = Syntax {
    test: |text| text.starts_with("arn:") && text.contains(":policy/"),
    described: "the ARN of an IAM policy",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Iam {
    /// The ARNs of managed policies to attach.
    policies: Vec<String>,
    /// Policy documents by name, each a mapping or JSON text.
    inline_policies: BTreeMap<String, Value>,
    /// The role's name in AWS. The default is `values.aws.rolePrefix` and the project's name.
    role_name: Option<String>,
}

/// Whom a role is for.
struct Holder<'a> {
    service_account: &'a str,
    /// The name of the Role object, and after the prefix the default one in AWS.
    name: &'a str,
}

/// Mountpoint takes the role of the mounting pod's own account. The project's would give an App all of the project's
/// rights, so it gets one for just these volumes. Gives the role's ARN, if any of them is a bucket.
pub fn add_app_role(build: &mut Build, volumes: &[Volume]) -> Option<String> {
    if volumes.iter().all(|volume| volume.s3.is_none()) {
        return None;
    }
    let holder = Holder {
        service_account: build.name,
        // No project's name has a dot.
        name: &format!("{}.{}", build.namespace, build.name),
    };
    Some(Iam::default().add_role_for(build, &holder, volumes))
}

impl Iam {
    /// Adds the project's role, and gives its ARN.
    pub fn add_role(&self, build: &mut Build, volumes: &[Volume]) -> String {
        let holder = Holder {
            service_account: SERVICE_ACCOUNT,
            name: build.name,
        };
        self.add_role_for(build, &holder, volumes)
    }

    fn add_role_for(&self, build: &mut Build, holder: &Holder, volumes: &[Volume]) -> String {
        let partition = partition(build.raw_value("aws.region").text());
        let account_id = build.value("aws.accountId", ACCOUNT);
        let arn_prefix = format!("arn:{partition}:iam::{account_id}");
        let issuer = build.value("aws.oidcIssuer", ISSUER);
        let name = self.claim_role_name(build, holder);
        for (index, arn) in self.policies.iter().enumerate() {
            build.require_syntax(format!("spec.iam.policies[{index}]"), arn, ARN);
        }
        let inline_policies = self.inline_policies(build, volumes, partition);
        let boundary = build.optional_value("aws.permissionsBoundary", ARN);
        let spec = value!({
            "name": name,
            "assumeRolePolicyDocument": trust_policy(&arn_prefix, issuer, build.namespace, holder.service_account),
            "policies": non_empty(self.policies.clone()),
            "inlinePolicies": non_empty(inline_policies),
            "permissionsBoundary": boundary,
        });
        let mut metadata = build.meta(holder.name);
        // A policy can hold variables such as `${aws:username}`.
        if !self.inline_policies.is_empty() {
            metadata = annotated(metadata, VERBATIM);
        }
        build.add_custom(ROLE, metadata, spec);
        format!("{arn_prefix}:role/{name}")
    }

    fn claim_role_name(&self, build: &mut Build, holder: &Holder) -> String {
        let prefix = build
            .optional_value("aws.rolePrefix", ROLE_NAME)
            .unwrap_or_default();
        let name = match &self.role_name {
            Some(name) => name.clone(),
            None => fit(&format!("{prefix}{}", holder.name), 64),
        };
        let named_at = match self.role_name {
            Some(_) => "spec.iam.roleName",
            None => "metadata.name",
        };
        build.require_syntax(named_at, &name, ROLE_NAME);
        // IAM does not tell roles apart by case.
        build.claim(named_at, format!("the IAM role `{}`", name.to_lowercase()));
        name
    }

    /// Each policy's JSON, by name.
    fn inline_policies(
        &self,
        build: &mut Build,
        volumes: &[Volume],
        partition: &str,
    ) -> BTreeMap<String, String> {
        let mut policies = BTreeMap::new();
        let statements = volume_statements(volumes, partition);
        if !statements.is_empty() {
            policies.insert(VOLUMES_POLICY.to_owned(), inline_json(&policy(statements)));
        }
        for (name, written) in &self.inline_policies {
            let at = FieldPath::from("spec.iam.inlinePolicies").key(name);
            let document = match written.as_str() {
                Some(json) => from_json(json.as_bytes()).unwrap_or_default(),
                None => written.clone(),
            };
            if document["Statement"].is_null() {
                build.refuse(at, "this must be a policy document with a `Statement`");
            } else if name == VOLUMES_POLICY {
                build.refuse(
                    at,
                    format!("`{name}` is the name of the policy for the project's volumes"),
                );
            }
            policies.insert(name.clone(), inline_json(&document));
        }
        if policies.values().map(String::len).sum::<usize>() > MOST_INLINE_CHARACTERS {
            build.refuse(
                "spec",
                "the role's inline policies are over IAM's limit of 10,240 characters",
            );
        }
        policies
    }
}

fn partition(region: &str) -> &'static str {
    if region.starts_with("cn-") {
        "aws-cn"
    } else if region.starts_with("us-gov-") {
        "aws-us-gov"
    } else {
        "aws"
    }
}

/// Lets one service account, and no other, assume the role.
fn trust_policy(arn_prefix: &str, issuer: &str, namespace: &str, account: &str) -> String {
    let issuer = issuer.trim_start_matches("https://").trim_end_matches('/');
    let document = policy(vec![value!({
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("{arn_prefix}:oidc-provider/{issuer}")},
        "Condition": {"StringEquals": {
            format!("{issuer}:sub"): format!("system:serviceaccount:{namespace}:{account}"),
            format!("{issuer}:aud"): "sts.amazonaws.com",
        }},
    })]);
    document.to_string()
}

/// They are in the order of the volumes' names, so that reordering the list changes nothing.
fn volume_statements(volumes: &[Volume], partition: &str) -> Vec<Value> {
    let mut by_name: Vec<&Volume> = volumes.iter().collect();
    by_name.sort_by_key(|volume| &volume.name);
    let mut statements = Vec::new();
    for volume in by_name {
        if let Some(s3) = &volume.s3 {
            statements.extend(bucket_statements(s3, volume.access(), partition));
        }
    }
    statements
}

fn bucket_statements(s3: &S3, access: Access, partition: &str) -> Vec<Value> {
    let bucket = format!("arn:{partition}:s3:::{}", s3.bucket);
    let prefix = s3.prefix();
    let mut object_actions = vec!["s3:GetObject"];
    let mut key_actions = vec!["kms:Decrypt"];
    if access == Access::ReadWrite {
        object_actions.extend(["s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"]);
        key_actions.push("kms:GenerateDataKey");
    }

    let mut list = allow(&["s3:ListBucket"], &bucket);
    if !prefix.is_empty() {
        let condition = value!({"StringLike": {"s3:prefix": [format!("{prefix}*")]}});
        list.set("Condition", condition);
    }
    let mut statements = vec![list, allow(&object_actions, &format!("{bucket}/{prefix}*"))];
    if let Some(key) = &s3.kms_key {
        statements.push(allow(&key_actions, key));
    }
    statements
}

fn allow(actions: &[&str], resource: &str) -> Value {
    value!({"Effect": "Allow", "Action": actions, "Resource": resource})
}

fn policy(statements: Vec<Value>) -> Value {
    value!({"Version": "2012-10-17", "Statement": statements})
}

/// ACK URL-decodes an inline policy, though not the trust policy, before it sends it. JSON's own escapes pass through
/// that unchanged, while `%2B` would differ from what ACK reads back, so that it would never stop updating the role.
fn inline_json(document: &Value) -> String {
    let mut json = String::new();
    let mut is_in_string = false;
    let mut is_escaped = false;
    for character in document.to_string().chars() {
        match character {
            '%' => json.push_str("\\u0025"),
            '+' if is_in_string => json.push_str("\\u002b"),
            // The sign of an exponent, which needs none.
            '+' => {}
            _ => json.push(character),
        }
        if character == '"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inline_policy_has_nothing_that_url_decoding_changes() {
        let document =
            value!({"a+b": ["c++/100%", "%2B", "\\", "\"+", "\\+"], "n": 1e300, "z": "+"});
        let json = inline_json(&document);
        assert!(!json.contains(['+', '%']), "{json}");
        assert_eq!(from_json(json.as_bytes()).unwrap(), document);
    }

    #[test]
    fn the_role_reaches_only_what_the_volumes_name() {
        let volumes = value!([
            {"name": "work", "s3": {"bucket": "all", "kmsKey": "work-key"}},
            {"name": "share", "smb": {"server": "files", "share": "team", "secret": "login"}},
            {"name": "raw", "readOnly": true, "s3": {"bucket": "lake", "prefix": "raw", "kmsKey": "raw-key"}},
        ]);
        let expected = value!([
            {
                "Effect": "Allow",
                "Action": ["s3:ListBucket"],
                "Resource": "arn:aws-cn:s3:::lake",
                "Condition": {"StringLike": {"s3:prefix": ["raw/*"]}},
            },
            {"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": "arn:aws-cn:s3:::lake/raw/*"},
            {"Effect": "Allow", "Action": ["kms:Decrypt"], "Resource": "raw-key"},
            {"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": "arn:aws-cn:s3:::all"},
            {
                "Effect": "Allow",
                "Action": ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"],
                "Resource": "arn:aws-cn:s3:::all/*",
            },
            {"Effect": "Allow", "Action": ["kms:Decrypt", "kms:GenerateDataKey"], "Resource": "work-key"},
        ]);
        let volumes: Vec<Volume> = volumes.parse().unwrap();
        let statements = volume_statements(&volumes, partition("cn-north-1"));
        assert_eq!(statements, expected.items());
    }
}
