// Argo-lint is `argo lint --offline FILE...`. The whole command cannot be built from its module, which lacks the web
// pages that it embeds, so this calls the same package with the same defaults.
package main

import (
	"context"
	"log"
	"os"

	"github.com/argoproj/argo-workflows/v4/cmd/argo/lint"
	"github.com/argoproj/argo-workflows/v4/pkg/apiclient"
	"github.com/argoproj/argo-workflows/v4/pkg/apis/workflow"
	"github.com/argoproj/argo-workflows/v4/util/logging"
)

func main() {
	files := os.Args[1:]
	ctx := logging.WithLogger(context.Background(), logging.NewSlogLogger(logging.Error, logging.Text))
	ctx, client, err := apiclient.NewClientFromOptsWithContext(ctx, apiclient.Opts{Offline: true, OfflineFiles: files})
	if err != nil {
		log.Fatal(err)
	}
	options := lint.LintOptions{Files: files, Strict: true, Printer: os.Stdout}
	kinds := []string{workflow.WorkflowPlural, workflow.CronWorkflowPlural}
	if err := lint.RunLint(ctx, client, kinds, "simple", true, options); err != nil {
		log.Fatal(err)
	}
}
