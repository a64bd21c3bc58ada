# Checks the rendered output, gates on risks, and keeps one report on the merge request.
# The job's image needs beget, git, curl and jq. With BEGET_TOKEN, a token with the `api` scope, it comments.
beget:
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    BEGET_DIRECTORY: .
    BEGET_DENY: data-loss,rejected
  script:
  - |
    code=0
    beget -C "$BEGET_DIRECTORY" render --check --diff --format markdown \
      --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --deny "$BEGET_DENY" >beget.md || code=$?
    if [ -n "${BEGET_TOKEN:-}" ]; then
      notes=$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $BEGET_TOKEN" "$@"; }
      id=$(api "$notes?sort=asc&per_page=100" | jq 'first(.[] | select(.body | startswith("<!-- beget -->")) | .id)')
      if [ -n "$id" ]; then set -- -X PUT "$notes/$id"; else set -- "$notes"; fi
      api --output /dev/null --data-urlencode body@beget.md "$@" || echo "The token cannot comment."
    fi
    exit "$code"
  artifacts:
    when: always
    expose_as: beget report
    paths: [beget.md]
