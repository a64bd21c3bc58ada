//! The Ingress that an App, or one of a Project's standard apps, gets.

use k8s_openapi::api::networking::v1 as networking;

use super::build::Build;
use super::manifest::annotate;
use crate::syntax;

/// Adds an Ingress that sends each of `hosts` to one Service, with a certificate if there is an issuer.
pub fn add_ingress(
    build: &mut Build,
    name: &str,
    hosts: Vec<String>,
    service: networking::IngressServiceBackend,
) {
    let issuer = build.optional_value("ingress.issuer", syntax::DNS_SUBDOMAIN);
    let class = build.value("ingress.className", syntax::DNS_SUBDOMAIN);
    let mut metadata = build.meta(name);
    let mut spec = networking::IngressSpec {
        ingress_class_name: Some(class.into()),
        rules: Some(hosts.iter().map(|host| rule(host, &service)).collect()),
        ..Default::default()
    };
    if let Some(issuer) = issuer {
        annotate(&mut metadata, "cert-manager.io/cluster-issuer", issuer);
        spec.tls = Some(vec![networking::IngressTLS {
            hosts: Some(hosts),
            secret_name: Some(format!("{name}-tls")),
        }]);
    }
    build.add(networking::Ingress {
        metadata,
        spec: Some(spec),
        status: None,
    });
}

fn rule(host: &str, service: &networking::IngressServiceBackend) -> networking::IngressRule {
    let path = networking::HTTPIngressPath {
        path: Some("/".into()),
        path_type: "Prefix".into(),
        backend: networking::IngressBackend {
            service: Some(service.clone()),
            resource: None,
        },
    };
    networking::IngressRule {
        host: Some(host.into()),
        http: Some(networking::HTTPIngressRuleValue { paths: vec![path] }),
    }
}
