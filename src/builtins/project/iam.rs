//! A Project's IAM role, for AWS Controllers for Kubernetes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::volume::{S3, Volume};
use crate::builtins::build::{Build, VERBATIM, annotated, some};
use crate::builtins::workload::SERVICE_ACCOUNT;
use crate::digest::fit;
use crate::syntax::Syntax;
use crate::value::{FieldPath, Value, from_json, value};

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

/// Adds the role, if the project or the platform uses AWS, and gives its ARN.
pub fn add_role(build: &mut Build, iam: Option<&Iam>, volumes: &[Volume]) -> Option<String> {
    if iam.is_none()
        && build.raw_value("aws").is_null()
        && volumes
            .iter()
            .all(|volume| volume.s3.is_none() && volume.fsx.is_none())
    {
        return None;
    }
    let none = Iam::default();
    let iam = iam.unwrap_or(&none);
    let partition = match build.raw_value("aws.region").text() {
        region if region.starts_with("cn-") => "aws-cn",
        region if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    };
    let account = format!(
        "arn:{partition}:iam::{}",
        build.value("aws.accountId", ACCOUNT)
    );
    let issuer = build
        .value("aws.oidcIssuer", ISSUER)
        .trim_start_matches("https://")
        .trim_end_matches('/');
    let prefix = build
        .optional_value("aws.rolePrefix", ROLE_NAME)
        .unwrap_or_default();
    let name = iam
        .role_name
        .clone()
        .unwrap_or_else(|| fit(&format!("{prefix}{}", build.name), 64));
    let named_at = if iam.role_name.is_some() {
        "spec.iam.roleName"
    } else {
        "metadata.name"
    };
    build.require_syntax(named_at, &name, ROLE_NAME);
    build.claim(named_at, format!("the IAM role `{}`", name.to_lowercase()));
    for (index, arn) in iam.policies.iter().enumerate() {
        build.require_syntax(format!("spec.iam.policies[{index}]"), arn, ARN);
    }
    let trust = policy(vec![value!({
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": format!("{account}:oidc-provider/{issuer}")},
        "Condition": {"StringEquals": {
            format!("{issuer}:sub"): format!("system:serviceaccount:{}:{SERVICE_ACCOUNT}", build.namespace),
            format!("{issuer}:aud"): "sts.amazonaws.com",
        }},
    })]);
    let spec = value!({
        "name": name,
        "assumeRolePolicyDocument": trust,
        "policies": some(iam.policies.clone()),
        "inlinePolicies": some(inline_policies(build, iam, volumes, partition)),
        "permissionsBoundary": build.optional_value("aws.permissionsBoundary", ARN),
    });
    // A policy can hold variables such as `${aws:username}`.
    let shield = VERBATIM
        .into_iter()
        .filter(|_| !iam.inline_policies.is_empty());
    build.add_custom(
        "iam.services.k8s.aws/v1alpha1",
        "Role",
        annotated(build.meta(build.name), shield),
        spec,
    );
    Some(format!("{account}:role/{name}"))
}

fn inline_policies(
    build: &mut Build,
    iam: &Iam,
    volumes: &[Volume],
    partition: &str,
) -> BTreeMap<String, String> {
    let mut buckets: Vec<(&Volume, &S3)> = volumes
        .iter()
        .filter_map(|volume| Some((volume, volume.s3.as_ref()?)))
        .collect();
    buckets.sort_by_key(|(volume, _)| &volume.name);
    let statements: Vec<Value> = buckets
        .into_iter()
        .flat_map(|(volume, s3)| statements(s3, volume.read_only, partition))
        .collect();
    let mut policies = BTreeMap::from_iter(
        some(statements).map(|statements| (VOLUMES_POLICY.to_owned(), policy(statements))),
    );
    for (name, written) in &iam.inline_policies {
        let at = FieldPath::from("spec.iam.inlinePolicies").key(name);
        let document = written.as_str().map_or_else(
            || written.clone(),
            |text| from_json(text.as_bytes()).unwrap_or_default(),
        );
        if document["Statement"].is_null() {
            build.refuse(at, "this must be a policy document with a `Statement`");
        } else if name == VOLUMES_POLICY {
            build.refuse(
                at,
                format!("`{name}` is the name of the policy for the project's volumes"),
            );
        }
        policies.insert(name.clone(), document.to_string());
    }
    if policies.values().map(String::len).sum::<usize>() > MOST_INLINE_CHARACTERS {
        build.refuse(
            "spec",
            "the role's inline policies are over IAM's limit of 10,240 characters",
        );
    }
    policies
}

fn statements(s3: &S3, read_only: bool, partition: &str) -> Vec<Value> {
    let (bucket, prefix) = (format!("arn:{partition}:s3:::{}", s3.bucket), s3.prefix());
    let mut list = value!({"Effect": "Allow", "Action": ["s3:ListBucket"], "Resource": bucket});
    if !prefix.is_empty() {
        list.set(
            "Condition",
            value!({"StringLike": {"s3:prefix": [format!("{prefix}*")]}}),
        );
    }
    let allowed =
        |actions: &[&'static str]| actions[..if read_only { 1 } else { actions.len() }].to_vec();
    let objects = allowed(&[
        "s3:GetObject",
        "s3:PutObject",
        "s3:AbortMultipartUpload",
        "s3:DeleteObject",
    ]);
    let key = s3.kms_key.as_ref().map(
        |key| value!({"Effect": "Allow", "Action": allowed(&["kms:Decrypt", "kms:GenerateDataKey"]), "Resource": key}),
    );
    [
        list,
        value!({"Effect": "Allow", "Action": objects, "Resource": format!("{bucket}/{prefix}*")}),
    ]
    .into_iter()
    .chain(key)
    .collect()
}

fn policy(statements: Vec<Value>) -> String {
    value!({"Version": "2012-10-17", "Statement": statements}).to_string()
}
