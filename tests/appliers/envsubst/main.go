// Prints templates, each with what Flux's envsubst makes of it in strict mode, or with null if it refuses.
//
//	go run ./envsubst 600 >../../testdata/verdicts/envsubst.jsonl
package main

import (
	"encoding/json"
	"log"
	"math/rand"
	"os"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
)

var variables = map[string]string{"a": "ab/cD.e.1", "n": "2", "e": ""}

var names = []string{"a", "a", "a", "a", "a", "n", "e", "unset", "#a", ""}

var operators = []string{
	"", ":=", ":-", ":?", ":+", "=", "-", ":", ",", ",,", "^", "^^", "^,", "/", "//", "/#", "/%", "#", "##", "%", "%%",
}

var words = []string{
	"ab", "e", ".", "1", "2", "-3", "20", "*", "*", "?", "[a-c]", "[^b]", "/", ":", `\/`, `\\`, "$$", "$", "}", " ",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: envsubst COUNT")
	}
	count, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	random := rand.New(rand.NewSource(1))
	seen := map[string]bool{}
	for len(seen) < count {
		template := text(random, 0) + variable(random, 2)
		if seen[template] {
			continue
		}
		seen[template] = true
		if err := json.NewEncoder(os.Stdout).Encode([]any{template, verdict(template)}); err != nil {
			log.Fatal(err)
		}
	}
}

func verdict(template string) any {
	result, err := envsubst.Eval(template, func(name string) (string, bool) {
		value, isSet := variables[name]
		return value, isSet
	})
	if err != nil {
		return nil
	}
	return result
}

func variable(random *rand.Rand, depth int) string {
	operator := pick(random, operators)
	arguments := text(random, depth)
	switch {
	case strings.HasPrefix(operator, "/"):
		arguments += "/" + text(random, depth)
	case operator == ":" && random.Intn(2) == 0:
		arguments += ":" + text(random, depth)
	}
	return "${" + pick(random, names) + operator + arguments + "}"
}

func text(random *rand.Rand, depth int) string {
	var joined string
	for range random.Intn(3) {
		if depth > 0 && random.Intn(6) == 0 {
			joined += variable(random, depth-1)
		} else {
			joined += pick(random, words)
		}
	}
	return joined
}

func pick(random *rand.Rand, choices []string) string {
	return choices[random.Intn(len(choices))]
}
