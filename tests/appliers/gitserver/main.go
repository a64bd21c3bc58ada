// Gitserver serves the repositories in a folder over HTTPS, through Git's own backend. Flux reads no other
// transport that needs no account. With -plain it serves the folder's files as they are, as a Helm repository does.
package main

import (
	"flag"
	"log"
	"net/http"
	"net/http/cgi"
	"os/exec"
)

func main() {
	address := flag.String("listen", "127.0.0.1:443", "the address to listen on")
	root := flag.String("root", ".", "the folder that holds the repositories")
	certificate := flag.String("cert", "", "the server's certificate")
	key := flag.String("key", "", "the certificate's key")
	isPlain := flag.Bool("plain", false, "serve files, and not repositories")
	flag.Parse()

	handler := http.FileServer(http.Dir(*root))
	if !*isPlain {
		handler = gitBackend(*root)
	}
	log.Fatal(http.ListenAndServeTLS(*address, *certificate, *key, handler))
}

func gitBackend(root string) http.Handler {
	git, err := exec.LookPath("git")
	if err != nil {
		log.Fatal(err)
	}
	return &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}
}
