#!/usr/bin/env bash
# fetch-crds.sh DIR: downloads the upstream CRDs that the conformance tests install, at the commits they were tested with.
set -euo pipefail
folder=${1:?usage: fetch-crds.sh DIR}

while read -r name repository commit path; do
  curl --fail --silent --show-error --location --create-dirs --output "$folder/$name/$(basename "$path")" \
    "https://raw.githubusercontent.com/$repository/$commit/$path"
done <<'LIST'
argo-workflows argoproj/argo-workflows f016ad89eb269d282aec06dc491c29f396a38df4 manifests/base/crds/full/argoproj.io_workflows.yaml
contour projectcontour/contour 31c4bb38e0a52cef4d8273dd5641a70e39f1d693 examples/contour/01-crds.yaml
ack-iam aws-controllers-k8s/iam-controller 1bb7fc9fd927620ea0dd9b0b5aaa10d8e139128f config/crd/bases/iam.services.k8s.aws_roles.yaml
crossplane-aws crossplane-contrib/provider-upjet-aws 75a4c57162d00616f8fb480f9153df5fa55b5a26 package/crds/fsx.aws.upbound.io_lustrefilesystems.yaml
crossplane-aws crossplane-contrib/provider-upjet-aws 75a4c57162d00616f8fb480f9153df5fa55b5a26 package/crds/fsx.aws.m.upbound.io_lustrefilesystems.yaml
keycloak-epam epam/edp-keycloak-operator 9738f5f6a1c767d0b833348845abf4befb5ea909 config/crd/bases/v1.edp.epam.com_keycloakrealms.yaml
keycloak-epam epam/edp-keycloak-operator 9738f5f6a1c767d0b833348845abf4befb5ea909 config/crd/bases/v1.edp.epam.com_keycloakclients.yaml
keycloak-epam epam/edp-keycloak-operator 9738f5f6a1c767d0b833348845abf4befb5ea909 config/crd/bases/v1.edp.epam.com_clusterkeycloakrealms.yaml
keycloak-epam epam/edp-keycloak-operator 9738f5f6a1c767d0b833348845abf4befb5ea909 config/crd/bases/v1.edp.epam.com_keycloaks.yaml
keycloak-epam epam/edp-keycloak-operator 9738f5f6a1c767d0b833348845abf4befb5ea909 config/crd/bases/v1.edp.epam.com_clusterkeycloaks.yaml
istio istio/api b8f8791d9653b2edc77a071d48887e582cfe84bf kubernetes/customresourcedefinitions.gen.yaml
nais nais/liberator 4a88a485bafcf101d5f2856ff85ea3e697641829 config/crd/bases/nais.io_azureadapplications.yaml
nais nais/liberator 4a88a485bafcf101d5f2856ff85ea3e697641829 config/crd/bases/nais.io_applications.yaml
cert-manager cert-manager/cert-manager 2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd deploy/crds/cert-manager.io_certificates.yaml
gateway-api kubernetes-sigs/gateway-api 4564255ac2c35d582249b3cdf261bdf51c8bca32 config/crd/standard/gateway.networking.k8s.io_httproutes.yaml
flux fluxcd/kustomize-controller 186fb3b29138ce82ff61ba1a9370b96a3dd598fe config/crd/bases/kustomize.toolkit.fluxcd.io_kustomizations.yaml
flux fluxcd/source-controller 39b711b111fa906c3db0a424e252a5d12e48646d config/crd/bases/source.toolkit.fluxcd.io_gitrepositories.yaml
flux fluxcd/source-controller 39b711b111fa906c3db0a424e252a5d12e48646d config/crd/bases/source.toolkit.fluxcd.io_ocirepositories.yaml
argo-cd argoproj/argo-cd 37ee0097cf851bc2dd7665fc081bbce61a7e836e manifests/crds/application-crd.yaml
metacontroller metacontroller/metacontroller 175eac0765b2b163286ab8f918cead566ebfa48d manifests/production/metacontroller-crds-v1.yaml
LIST

# Linkerd's are Helm templates. Without the templating, their labels are lost and their schemas stay.
mkdir -p "$folder/linkerd"
for name in server authorization-policy meshtls-authentication network-authentication; do
  curl --fail --silent --show-error --location \
    "https://raw.githubusercontent.com/linkerd/linkerd2/b24cd4059841f8cee2fb7a9c2ac23a693c583579/charts/linkerd-crds/templates/policy/$name.yaml" |
    grep -v '{{' >"$folder/linkerd/$name.yaml"
done
