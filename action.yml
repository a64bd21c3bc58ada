name: beget
description: Checks the rendered output, gates on risks, and keeps one report on the pull request.
inputs:
  directory:
    description: The folder of beget.yaml.
    default: .
  against:
    description: The revision to compare with. The default is the pull request's base, or else the commit before.
    default: ""
  deny:
    description: The risks that fail the job unless `allow` in beget.yaml approves them.
    default: data-loss,rejected
  check:
    description: Whether to fail if the committed output is out of date.
    default: "true"
  fetch:
    description: Whether to download remote sources. With `locked`, the job also fails if beget.lock is out of date.
    default: "true"
  cache:
    description: Whether to keep sources, and the results of Helm and Kustomize, from one run to the next.
    default: "true"
  comment:
    description: Whether to keep a comment on the pull request. It needs `pull-requests` to be `write`.
    default: "true"
  token:
    description: The token for the comment.
    default: ${{ github.token }}
outputs:
  exit-code:
    description: 0 fine, 1 out of date, 2 bad input, 3 a denied risk.
    value: ${{ steps.render.outputs.exit-code }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.render.outputs.report }}
runs:
  using: composite
  steps:
  - name: Install beget, unless it is on PATH
    shell: bash
    run: |
      if command -v beget; then exit; fi
      # The runner keeps an action in _actions/OWNER/NAME/REF. Within a step, `github.action_repository` may name another.
      releases=${BEGET_RELEASES:-}
      if [[ -z $releases && $GITHUB_ACTION_PATH =~ /_actions/([^/]+/[^/]+)/ ]]; then
        releases=$GITHUB_SERVER_URL/${BASH_REMATCH[1]}/releases/download
      fi
      folder=$(mktemp -d "$RUNNER_TEMP/beget.XXXXXX")
      sh "$GITHUB_ACTION_PATH/packaging/install.sh" "$releases" "$folder"
      echo "$folder/bin" >>"$GITHUB_PATH"
  - name: Name the cache
    id: cache
    shell: bash
    env:
      DIRECTORY: ${{ inputs.directory }}
    run: |
      place=$(git -C "$DIRECTORY" rev-parse --show-prefix 2>/dev/null) || place=$DIRECTORY
      name=beget-$(printf %s "$place" | cksum | cut -d ' ' -f 1)
      printf 'name=%s\nfolder=%s\n' "$name" "${BEGET_CACHE:-$RUNNER_TEMP/$name}" >>"$GITHUB_OUTPUT"
  - name: Restore the cache
    id: restore
    if: inputs.cache == 'true'
    uses: actions/cache/restore@v4
    with:
      path: ${{ steps.cache.outputs.folder }}
      key: ${{ steps.cache.outputs.name }}-${{ runner.os }}-${{ github.sha }}
      restore-keys: ${{ steps.cache.outputs.name }}-${{ runner.os }}-
  - name: Render
    id: render
    shell: bash
    env:
      DIRECTORY: ${{ inputs.directory }}
      AGAINST: ${{ inputs.against }}
      DENY: ${{ inputs.deny }}
      CHECK: ${{ inputs.check }}
      FETCH: ${{ inputs.fetch }}
      CACHE: ${{ steps.cache.outputs.folder }}
      MAIN: ${{ github.event.repository.default_branch }}
    run: |
      # Each run hands its cache on, so old files must go. One that is still needed comes again.
      if [[ -z ${BEGET_CACHE:-} && $FETCH != false && -d $CACHE ]]; then find "$CACHE" -type f -mtime +30 -delete; fi
      # Otherwise an earlier step may have fetched into the usual folder.
      if [[ $FETCH != false ]]; then export BEGET_CACHE=$CACHE; fi
      base=${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF...}
      against=${AGAINST:-${base:-HEAD~}}
      flags=(--diff --format markdown --against "$against")
      # A promotion to another branch brings frozen children that have passed this check on the default one.
      if [[ -n $base && ${GITHUB_BASE_REF} != "$MAIN" ]] && git -C "$DIRECTORY" cat-file -e "origin/$MAIN" 2>/dev/null; then
        flags+=(--trust "origin/$MAIN")
      fi
      [[ -z $DENY ]] || flags+=(--deny "$DENY")
      [[ $CHECK != true ]] || flags+=(--check)
      [[ $FETCH == false ]] || flags+=(--fetch)
      report=$(mktemp "$RUNNER_TEMP/beget.XXXXXX") code=0 locked=0
      [[ $FETCH != locked ]] || beget -C "$DIRECTORY" fetch --locked --against "$against" || locked=$?
      beget -C "$DIRECTORY" render "${flags[@]}" >"$report" || code=$?
      if [[ $locked == 1 ]]; then printf '\n**beget.lock is out of date.** Run beget fetch, and commit it.\n' >>"$report"; fi
      [[ $code != 0 ]] || code=$locked
      cat "$report" >>"$GITHUB_STEP_SUMMARY"
      printf 'exit-code=%s\nreport=%s\n' "$code" "$report" >>"$GITHUB_OUTPUT"
      [[ ! -d $CACHE ]] || echo has-cache=true >>"$GITHUB_OUTPUT"
  - name: Save the cache
    if: inputs.cache == 'true' && steps.render.outputs.has-cache && steps.restore.outputs.cache-hit != 'true'
    uses: actions/cache/save@v4
    with:
      path: ${{ steps.cache.outputs.folder }}
      key: ${{ steps.restore.outputs.cache-primary-key }}
  - name: Comment
    if: inputs.comment == 'true' && github.event.pull_request.number
    shell: bash
    env:
      GH_TOKEN: ${{ inputs.token }}
      GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
      DIRECTORY: ${{ inputs.directory }}
      NUMBER: ${{ github.event.pull_request.number }}
      REPORT: ${{ steps.render.outputs.report }}
    run: |
      # Without this, gh sends the token to github.com, also from an Enterprise Server.
      export GH_HOST=${GITHUB_SERVER_URL#*://}
      # Each directory keeps a comment of its own.
      place=$(git -C "$DIRECTORY" rev-parse --show-prefix) || place=$DIRECTORY
      export MARKER="<!-- beget ${place:+$place }-->"
      { echo "$MARKER"; tail -n +2 "$REPORT"; } >"$REPORT.comment"
      # A personal token comments as its user. The job's own token and an app's have none, and comment as a bot.
      LOGIN=$(gh api user --jq .login 2>/dev/null) || LOGIN=
      export LOGIN
      mine='.[] | select(if env.LOGIN == "" then .user.type == "Bot" else .user.login == env.LOGIN end)
        | select(.body | startswith(env.MARKER)) | .id'
      issues=repos/$GITHUB_REPOSITORY/issues
      id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$mine" | tail -n 1) || id=
      if [[ -n $id ]]; then target=(-X PATCH "$issues/comments/$id"); else target=(-X POST "$issues/$NUMBER/comments"); fi
      gh api --silent "${target[@]}" -F "body=@$REPORT.comment" ||
        echo "::warning::The token cannot comment, as on a fork's pull request. The report is in the job's summary."
  - name: Pass or fail
    shell: bash
    env:
      CODE: ${{ steps.render.outputs.exit-code }}
    run: exit "$CODE"
