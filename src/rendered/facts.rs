//! What an object offers to others and needs of them: hosts, Services, claims and their classes.

use crate::object::Object;
use crate::value::{Str, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Serves {
        host: Str,
        ingress_class: Str,
        /// `None` for all of the host, as with an HTTPProxy.
        path: Option<Str>,
    },
    Is {
        kind: Referent,
        namespace: Str,
        name: Str,
        /// Numbers and names. If there are none, any port will do.
        ports: Box<[Str]>,
    },
    Needs {
        kind: Referent,
        namespace: Str,
        name: Str,
        /// A number or a name. It is empty if any port will do.
        port: Str,
    },
}

/// The kinds whose names are followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Service,
    PersistentVolumeClaim,
    StorageClass,
}

impl Referent {
    pub fn name(self) -> &'static str {
        match self {
            Referent::Service => "Service",
            Referent::PersistentVolumeClaim => "PersistentVolumeClaim",
            Referent::StorageClass => "StorageClass",
        }
    }
}

/// Calls `found` with each of an object's facts, and the field that states it.
pub fn facts<'v>(object: &'v Object, found: &mut dyn FnMut(Fact, &'v Value)) {
    let spec = &object.value["spec"];
    let mut reader = Reader { object, found };
    match (object.id.of.group.as_str(), object.id.of.kind.as_str()) {
        ("", "Service") => reader.is(Referent::Service, service_ports(spec)),
        ("", "PersistentVolumeClaim") => reader.claim(spec),
        ("storage.k8s.io", "StorageClass") => reader.is(Referent::StorageClass, Vec::new()),
        ("networking.k8s.io", "Ingress") => reader.ingress(spec),
        ("projectcontour.io", "HTTPProxy") => reader.http_proxy(spec),
        ("gateway.networking.k8s.io", "HTTPRoute") => reader.http_route(spec),
        ("" | "apps" | "batch" | "argoproj.io", _) => reader.workload(spec),
        _ => {}
    }
}

struct Reader<'v, 'f> {
    object: &'v Object,
    found: &'f mut dyn FnMut(Fact, &'v Value),
}

impl<'v> Reader<'v, '_> {
    fn claim(&mut self, spec: &'v Value) {
        self.is(Referent::PersistentVolumeClaim, Vec::new());
        // With a volume that is made by hand, the class is only a word that the two share.
        if spec["volumeName"].is_null() {
            self.needs(
                Referent::StorageClass,
                &spec["storageClassName"],
                &Value::Null,
            );
        }
    }

    fn ingress(&mut self, spec: &'v Value) {
        let class = spec["ingressClassName"]
            .as_str()
            .unwrap_or(self.object.annotation("kubernetes.io/ingress.class"));
        // A canary is meant to share its host.
        let is_canary = self.object.annotation("nginx.ingress.kubernetes.io/canary") == "true";
        let mut services = Vec::new();
        for rule in spec["rules"].items() {
            for path in rule["http"]["paths"].items() {
                if !is_canary {
                    self.serves(
                        &rule["host"],
                        class,
                        Some(path["path"].as_str().unwrap_or("/")),
                    );
                }
                services.push(&path["backend"]["service"]);
            }
        }
        services.push(&spec["defaultBackend"]["service"]);
        for service in services {
            let port = service["port"]
                .get("number")
                .unwrap_or(&service["port"]["name"]);
            self.needs(Referent::Service, &service["name"], port);
        }
    }

    fn http_proxy(&mut self, spec: &'v Value) {
        self.serves(
            &spec["virtualhost"]["fqdn"],
            spec["ingressClassName"].text(),
            None,
        );
        for route in spec["routes"].items().iter().chain([&spec["tcpproxy"]]) {
            for service in route["services"].items() {
                self.needs(Referent::Service, &service["name"], &service["port"]);
            }
        }
    }

    fn http_route(&mut self, spec: &'v Value) {
        for rule in spec["rules"].items() {
            for backend in rule["backendRefs"].items() {
                let is_service = backend["kind"]
                    .as_str()
                    .is_none_or(|kind| kind == "Service");
                if is_service && backend["namespace"].is_null() {
                    self.needs(Referent::Service, &backend["name"], &backend["port"]);
                }
            }
        }
    }

    fn workload(&mut self, spec: &'v Value) {
        let templates = [
            spec.at("template.spec"),
            spec.at("jobTemplate.spec.template.spec"),
            &spec["workflowSpec"],
        ];
        let pod = templates
            .into_iter()
            .find(|pod| pod.is_set())
            .unwrap_or(spec);
        for volume in pod["volumes"].items() {
            let claim = &volume["persistentVolumeClaim"]["claimName"];
            self.needs(Referent::PersistentVolumeClaim, claim, &Value::Null);
        }
    }

    fn serves(&mut self, host: &'v Value, ingress_class: &str, path: Option<&str>) {
        if host.text().is_empty() {
            return;
        }
        let fact = Fact::Serves {
            host: host.text().into(),
            ingress_class: ingress_class.into(),
            path: path.map(Str::from),
        };
        (self.found)(fact, host);
    }

    fn namespace_of(&self, kind: Referent) -> Str {
        match kind {
            Referent::StorageClass => Str::default(),
            _ => self.object.id.namespace.clone(),
        }
    }

    fn is(&mut self, kind: Referent, ports: Vec<Str>) {
        let fact = Fact::Is {
            kind,
            namespace: self.namespace_of(kind),
            name: self.object.id.name.clone(),
            ports: ports.into(),
        };
        (self.found)(fact, &self.object.value["metadata"]["name"]);
    }

    fn needs(&mut self, kind: Referent, name: &'v Value, port: &Value) {
        if name.text().is_empty() {
            return;
        }
        let fact = Fact::Needs {
            kind,
            namespace: self.namespace_of(kind),
            name: name.text().into(),
            port: port_text(port),
        };
        (self.found)(fact, name);
    }
}

fn service_ports(spec: &Value) -> Vec<Str> {
    // It is only a name in DNS, so every port of its target answers.
    if spec["type"] == "ExternalName" {
        return Vec::new();
    }
    let mut ports = Vec::new();
    for port in spec["ports"].items() {
        ports.push(port_text(&port["port"]));
        ports.push(port["name"].text().into());
    }
    ports.retain(|port| !port.is_empty());
    ports
}

fn port_text(port: &Value) -> Str {
    match port.as_int() {
        Some(number) => number.to_string().into(),
        None => port.text().into(),
    }
}
