# Checks the rendered output, gates on risks, and keeps one report on the merge request.
# Give the job beget's image, or one with beget, git, curl and jq, and Helm and Kustomize if the inputs use them.
# With BEGET_TOKEN, a token with the `api` scope, it comments.
beget:
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    BEGET_DIRECTORY: .
    BEGET_DENY: data-loss,rejected
    # GitLab keeps only what is in the project's folder.
    BEGET_CACHE: $CI_PROJECT_DIR/.beget-cache
  cache:
    key: beget
    paths: [.beget-cache]
    when: always
  script:
  - |
    # A merged-results pipeline or a train builds on the target branch's tip, not on the request's own base.
    base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    # A promotion to another branch brings frozen children that have passed this check on the default one.
    trusted=$base
    if [ "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" != "$CI_DEFAULT_BRANCH" ] && git fetch -q origin "$CI_DEFAULT_BRANCH"; then
      trusted=FETCH_HEAD
    fi
    # Each job hands its cache on, so old files must go. One that is still needed comes again.
    if [ -d .beget-cache ]; then find .beget-cache -type f -mtime +30 -delete; fi
    # A request could commit a cache with results of its own making.
    if [ -n "$(git ls-files .beget-cache)" ]; then echo ".beget-cache must not be committed."; exit 2; fi
    code=0
    beget -C "$BEGET_DIRECTORY" render --fetch --check --diff --format markdown \
      --against "$base" --trust "$trusted" --deny "$BEGET_DENY" >beget.md || code=$?
    api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $BEGET_TOKEN" "$@"; }
    comment() {
      notes=$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      # Each directory keeps a note of its own.
      place=$(git -C "$BEGET_DIRECTORY" rev-parse --show-prefix) || place=$BEGET_DIRECTORY
      marker="<!-- beget ${place:+$place }-->"
      id='' page=1
      while [ -z "$id" ]; do
        listed=$(api "$notes?sort=asc&per_page=100&page=$page") || return
        id=$(printf %s "$listed" | jq --arg marker "$marker" 'first(.[] | select(.body | startswith($marker)) | .id)')
        [ "$(printf %s "$listed" | jq length)" = 100 ] || break
        page=$((page + 1))
      done
      if [ -n "$id" ]; then set -- -X PUT "$notes/$id"; else set -- "$notes"; fi
      { echo "$marker"; tail -n +2 beget.md; } | api --output /dev/null --data-urlencode body@- "$@"
    }
    if [ -n "${BEGET_TOKEN:-}" ]; then comment || echo "The token cannot comment."; fi
    exit "$code"
  artifacts:
    when: always
    expose_as: beget report
    paths: [beget.md]
