#!/usr/bin/env bash
# Starts a control plane, Argo Workflows, a Git server, a registry, and the applier that $APPLIER names.
# With $HELM_CONTROLLER set, Flux's helm-controller and a Helm repository take the place of Argo Workflows.
#
# It must run in namespaces of its own, as `sandbox.rs` makes them: Argo's controllers listen on every address and
# have no flag against it, so the only interface here is loopback. The processes end with the PID namespace.
#
# There is no scheduler and no kubelet, so pods are admitted and stay Pending.
set -euo pipefail
[[ $(ip -o link show up) == "" ]] || { echo "start.sh: this network namespace is in use" >&2; exit 1; }
here=$(cd "$(dirname "$0")" && pwd)
state=$HOME/cluster
mkdir -p "$state/tmp" "$HOME/logs"
cd "$state"
export TMPDIR=$state/tmp

# start NAME COMMAND...
start() {
  command -v "$2" >/dev/null || { echo "start.sh: $2 is not on PATH" >&2; exit 1; }
  "${@:2}" </dev/null >"$HOME/logs/$1.log" 2>&1 &
}

# The guide's own URLs lead to servers on loopback, so that its manifests apply as they are written.
network() {
  ip link set lo up
  printf '%s\n' "127.0.0.1 localhost $(hostname)" '127.0.0.2 git.example.com' '127.0.0.3 registry.example.com' \
    '127.0.0.4 charts.example.com' >hosts
  mount --bind hosts /etc/hosts
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
  "${new[@]}" -subj /CN=authority -keyout authority.key -out "$SSL_CERT_FILE" 2>/dev/null
  "${new[@]}" -subj /CN=example.com -CA "$SSL_CERT_FILE" -CAkey authority.key -keyout example.key -out example.crt \
    -addext basicConstraints=CA:FALSE \
    -addext subjectAltName=DNS:git.example.com,DNS:registry.example.com,DNS:charts.example.com 2>/dev/null
}

sources() {
  git init -q --bare "$HOME/git/platform.git"
  start git gitserver -listen 127.0.0.2:443 -root "$HOME/git" -cert example.crt -key example.key
  cat >registry.yaml <<YAML
version: 0.1
storage: {inmemory: {}}
http: {addr: "127.0.0.3:443", tls: {certificate: example.crt, key: example.key}}
YAML
  start registry docker-registry serve registry.yaml
}

install_crds() {
  local path
  for path in "$@"; do
    kubectl create -f "$path" >/dev/null
  done
}

flux() {
  kubectl create namespace flux-system >/dev/null
  mkdir artifacts
  start source-controller source-controller --metrics-addr=0 --health-addr=0 \
    --storage-path="$state/artifacts" --storage-addr=127.0.0.1:9100 --storage-adv-addr=127.0.0.1:9100
  start kustomize-controller kustomize-controller --metrics-addr=0 --health-addr=0 --requeue-dependency=2s
}

helm_controller() {
  mkdir "$HOME/charts"
  start charts gitserver -plain -listen 127.0.0.4:443 -root "$HOME/charts" -cert example.crt -key example.key
  start helm-controller helm-controller --metrics-addr=0 --health-addr=0 --requeue-dependency=2s
}

argo_cd() {
  kubectl create -f "$here/argo-cd.yaml" >/dev/null
  export ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_GPG_ENABLED=false ARGOCD_ASK_PASS_SOCK=$state/ask-pass.sock
  start redis redis-server --bind 127.0.0.1 --save ''
  ARGOCD_BINARY_NAME=argocd-repo-server start repo-server argocd \
    --address=127.0.0.1 --metrics-address=127.0.0.1 --redis=127.0.0.1:6379 --disable-tls --client-ca-path=''
  ARGOCD_BINARY_NAME=argocd-application-controller start application-controller argocd \
    --namespace=argocd --redis=127.0.0.1:6379 --repo-server=127.0.0.1:8081 --repo-server-plaintext
}

workflows() {
  kubectl create namespace argo >/dev/null
  kubectl create configmap --namespace=argo workflow-controller-configmap >/dev/null
  LEADER_ELECTION_DISABLE=true DEFAULT_REQUEUE_TIME=1s start workflow-controller workflow-controller --namespace=argo
}

if [[ -v HELM_CONTROLLER ]]; then
  companion=helm_controller
  companion_crds=helm-controller
else
  companion=workflows
  companion_crds=argo-workflows
fi

network
sources
bash "$here/../conformance/cluster.sh" up "$state" --admit-all >/dev/null
install_crds "$CONTROLLER_CRDS/$companion_crds" "$CONTROLLER_CRDS/$APPLIER" "$@"
# kubectl fails at once on a CRD that has no conditions yet.
until-true 'kubectl wait --for=condition=Established crd --all'
start controller-manager kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 \
  --pvclaimbinder-sync-period=1s --kube-api-qps=200 --kube-api-burst=400
"${APPLIER/-/_}"
"$companion"
