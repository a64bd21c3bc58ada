{{- /* It runs before every other template of a chart. `copy.rs` fills in what stands between percent signs. */}}

{{- /* Each of these replaces `.value`. */}}

{{- define "beget.date" }}
  {{- /* Sprig takes anything else for the present. */}}
  {{- if not (has (typeOf .value) (list "time.Time" "*time.Time" "int" "int32" "int64")) }}
    {{- $_ := set . "value" %CLOCK% }}
  {{- end }}
{{- end }}

{{- define "beget.ago" }}
  {{- if has (typeOf .value) (list "int" "int64") }}
    {{- $_ := set . "value" (toDate "2006" "1970" | dateModify (printf "%ds" .value)) }}
  {{- end }}
  {{- include "beget.since" . }}
{{- end }}

{{- define "beget.since" }}
  {{- /* As far from the real clock as it is from ours. */}}
  {{- if typeIs "time.Time" .value }}
    {{- $_ := set . "value" (now.Add (.value.Sub %CLOCK%)) }}
  {{- end }}
{{- end }}

{{- define "beget.values" }}
  {{- $map := .value }}
  {{- $values := list }}
  {{- range $map | keys | sortAlpha }}
    {{- $values = append $values (index $map .) }}
  {{- end }}
  {{- $_ := set . "value" $values }}
{{- end }}

{{- define "beget.tpl" }}
  {{- if and (kindIs "string" .value) (contains "{{" (toString .value)) }}
    {{- $pinned := dict %LOOSE_ACTIONS% }}
    {{- $pattern := "\\{\\{(?:\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|[^\"`}])*\\}\\}" }}
    {{- $between := regexSplit $pattern .value -1 }}
    {{- $text := first $between }}
    {{- range $index, $action := regexFindAll $pattern .value -1 }}
      {{- /* `toYaml` may have folded the line. */}}
      {{- $unfolded := regexReplaceAllLiteral "\\s+" $action " " }}
      {{- $text = print $text (get $pinned $unfolded | default $action) (index $between (add1 $index)) }}
    {{- end }}
    {{- $_ := set . "value" $text }}
  {{- end }}
{{- end }}

{{- /* All the templates of one chart share their `.`, so what is set here is what they see. */}}

{{- define "beget.capabilities" }}
  {{- $_ := set .chart "Capabilities" .capabilities }}
  {{- range .chart.Subcharts }}
    {{- include "beget.capabilities" (dict "chart" . "capabilities" $.capabilities) }}
  {{- end }}
{{- end }}

{{- /* Helm puts the versions that it was built with before those of `--api-versions`. A slice keeps the method `Has`. */}}
{{- $all := .Capabilities.APIVersions }}
{{- $served := slice $all (sub (len $all) %API_VERSIONS%) }}

{{- /* A copy of Helm's own would lose its methods. */}}
{{- $own := .Capabilities.KubeVersion }}
{{- $kubernetes := dict "Version" $own.Version "GitVersion" $own.Version "Major" $own.Major "Minor" $own.Minor "String" .Capabilities.KubeVersion.String }}

{{- $helm := .Capabilities.HelmVersion }}
{{- if %IS_OTHER_HELM% }}
  {{- $helm = dict "Version" (printf "v%s" (semver $helm.Version).IncPatch.String) "GitCommit" "other" "GitTreeState" "other" "GoVersion" "go1" "KubeClientVersion" "v1" }}
{{- end }}

{{- $capabilities := dict "APIVersions" $served "KubeVersion" $kubernetes "HelmVersion" $helm "Helm" .Capabilities }}
{{- include "beget.capabilities" (dict "chart" . "capabilities" $capabilities) }}

{{- /* All the charts share one `.Release`. */}}
{{- if %IS_LATER_REVISION% }}
  {{- $_ := set .Release "Revision" 2 }}
{{- end }}
{{- if %IS_UPGRADE% }}
  {{- $_ := set .Release "IsUpgrade" true }}
  {{- $_ := set .Release "IsInstall" false }}
{{- end }}
