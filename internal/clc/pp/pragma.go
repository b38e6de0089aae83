package pp

// This file reads pragmas. Those that concern the parser become tokens, and unknown ones are ignored.

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type pragmaState struct {
	savedMacros map[uint32][]*macro // by push_macro
	pack        int
	savedPacks  []int
}

var unescaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\"`, `"`, `\\`, `\`) })

// pragmaOperator reads the rest of: "_Pragma" "(" string ")"
func (p *preprocessor) pragmaOperator(operator token.Token) {
	var parts [3]token.Token
	for i, kind := range [...]token.Kind{token.LParen, token.String, token.RParen} {
		if p.expanded(&parts[i]); parts[i].Kind != kind {
			p.errorf(operator.Loc, "_Pragma takes a parenthesized string literal")
			return
		}
	}
	quoted := strings.TrimPrefix(parts[1].Text, "L")
	line := quoted[1 : len(quoted)-1]
	if strings.Contains(line, `\`) {
		line = unescaper().Replace(line)
	}
	p.spend(len(line), 0, operator.Loc)
	var tokens []token.Token
	l := lexer{p: p, src: line}
	for t := l.next(); t.Kind != token.EOF; t = l.next() {
		t.Loc = parts[1].Loc
		tokens = append(tokens, t)
		p.spend(0, len(tokens), operator.Loc)
	}
	p.pragma(operator.Loc, tokens)
}

// cutWords returns what follows the given words, if tokens start with them.
func cutWords(tokens []token.Token, words ...string) ([]token.Token, bool) {
	for i, word := range words {
		if i == len(tokens) || tokens[i].Text != word {
			return nil, false
		}
	}
	return tokens[len(words):], true
}

// inParens returns what is between the parentheses that start tokens, or nil.
func inParens(tokens []token.Token) []token.Token {
	if len(tokens) == 0 || tokens[0].Kind != token.LParen {
		return nil
	}
	return tokens[1:max(closingParen(tokens), 1)]
}

func (p *preprocessor) pragma(at diag.Loc, tokens []token.Token) {
	if len(tokens) == 0 {
		return
	}
	p.spend(pragmaSteps, 0, at)
	name, rest := tokens[0], tokens[1:]
	switch name.Text {
	case "once":
		if p.header != nil {
			p.header.once = true
		}
	case "unroll":
		p.unroll(name.Loc, rest)
	case "nounroll":
		p.emit(token.Token{Kind: token.PragmaNoUnroll, Loc: name.Loc})
	case "OPENCL", "STDC":
		if state, ok := cutWords(rest, "FP_CONTRACT"); ok {
			p.contract(rest[0].Loc, state)
		} else if request, ok := cutWords(rest, "EXTENSION"); ok {
			p.extension(rest[0].Loc, request)
		}
	case "GCC", "clang":
		p.vendorPragma(name.Loc, rest)
	case "pack":
		p.setPack(name.Loc, p.expandList(nil, rest, name.Loc))
	case "push_macro", "pop_macro":
		p.saveMacro(name, inParens(rest))
	case "message":
		p.r.Warnf(at, "%s", p.joinStrings(p.expandList(nil, rest, at)))
	}
}

// emit makes tokens the next to be read.
func (p *preprocessor) emit(tokens ...token.Token) { p.push(frame{rest: tokens}, tokens[0].Loc) }

func (p *preprocessor) unroll(at diag.Loc, count []token.Token) {
	p.emit(slices.Concat(
		[]token.Token{{Kind: token.PragmaUnroll, Loc: at}}, count, []token.Token{{Kind: token.PragmaEnd, Loc: at}})...)
}

func (p *preprocessor) contract(at diag.Loc, tokens []token.Token) {
	switch state := spell(tokens); state {
	case "ON", "OFF", "DEFAULT":
		p.emit(token.Token{Kind: token.PragmaFPContract, Text: state, Loc: at})
	default:
		p.r.Warnf(at, "expected ON, OFF or DEFAULT after FP_CONTRACT; ignoring the pragma")
	}
}

// extension takes: name ":" ( "enable" | "disable" ). An unknown name is only a warning, since
// programs ask for vendors' extensions without testing for them.
func (p *preprocessor) extension(at diag.Loc, tokens []token.Token) {
	if len(tokens) < 3 || tokens[1].Kind != token.Colon || tokens[2].Text != "enable" && tokens[2].Text != "disable" {
		p.r.Warnf(at, "expected 'NAME : enable' or 'NAME : disable' after EXTENSION; ignoring the pragma")
		return
	}
	name, kind := tokens[0], token.PragmaDisable
	if tokens[2].Text == "enable" {
		kind = token.PragmaEnable
	}
	switch _, supported := lang.FindExtension(name.Text); {
	case supported, name.Text == "all" && kind == token.PragmaDisable:
		p.emit(token.Token{Kind: kind, Text: name.Text, Loc: name.Loc})
	case name.Text == "all":
		p.r.Warnf(tokens[2].Loc, "'all' can only be disabled; ignoring the pragma")
	default:
		p.r.Warnf(name.Loc, "unsupported OpenCL extension '%s'; ignoring the pragma", name.Text)
	}
}

// vendorPragma takes GCC's and clang's spellings of the requests that Trefoil knows.
func (p *preprocessor) vendorPragma(at diag.Loc, tokens []token.Token) {
	if len(tokens) == 0 {
		return
	}
	switch rest := tokens[1:]; tokens[0].Text {
	case "unroll":
		p.unroll(at, rest)
	case "warning":
		p.r.Warnf(at, "%s", p.joinStrings(rest))
	case "error":
		p.errorf(at, "%s", p.joinStrings(rest))
	case "fp":
		if state, ok := cutWords(rest, "contract", "(", "off"); ok && len(state) > 0 {
			p.emit(token.Token{Kind: token.PragmaFPContract, Text: "OFF", Loc: at})
		}
	case "loop":
		for i, t := range rest {
			if t.Text != "unroll" && t.Text != "unroll_count" {
				continue
			}
			switch operand := inParens(rest[i+1:]); {
			case t.Text == "unroll_count":
				p.unroll(at, operand)
			case spell(operand) == "disable":
				p.emit(token.Token{Kind: token.PragmaNoUnroll, Loc: at})
			default:
				p.unroll(at, nil)
			}
			return
		}
	}
}

func (p *preprocessor) joinStrings(tokens []token.Token) string {
	var text strings.Builder
	for _, t := range tokens {
		p.spend(len(t.Text)/bytesPerStep, 0, t.Loc)
		value, _ := stringValue(t)
		text.WriteString(value)
	}
	return text.String()
}

// setPack takes: "(" [ "push" [ "," n ] | "pop" | n ] ")". A faulty one is an error, since to
// ignore it would change the layout of structs in silence.
func (p *preprocessor) setPack(at diag.Loc, tokens []token.Token) {
	operands := inParens(tokens)
	switch rest, pushes := cutWords(operands, "push"); {
	case pushes:
		p.savedPacks = append(p.savedPacks, p.pack)
		if len(rest) == 0 {
			return
		}
		operands, _ = cutWords(rest, ",")
	case spell(operands) == "pop":
		n := len(p.savedPacks) - 1
		if n < 0 {
			p.r.Warnf(at, "#pragma pack(pop) without a push")
			return
		}
		operands = []token.Token{{Text: strconv.Itoa(p.savedPacks[n])}}
		p.savedPacks = p.savedPacks[:n]
	case len(operands) == 0 && len(tokens) == 2:
		operands = []token.Token{{Text: "0"}}
	}
	switch text := spell(operands); text {
	case "0", "1", "2", "4", "8", "16":
		p.pack, _ = strconv.Atoi(text)
		p.emit(token.Token{Kind: token.PragmaPack, Text: text, Loc: at})
	default:
		p.errorf(at, "expected #pragma pack(N), (), (push), (push, N) or (pop), where N is 1, 2, 4, 8 or 16")
	}
}

func (p *preprocessor) saveMacro(pragma token.Token, operand []token.Token) {
	name := p.joinStrings(operand)
	if name == "" || strings.Contains(name, `\`) {
		p.errorf(pragma.Loc, "#pragma %s requires a macro's name as a parenthesized string", pragma.Text)
		return
	}
	id := p.intern(name)
	saved := p.savedMacros[id]
	if pragma.Text == "push_macro" {
		if p.savedMacros == nil {
			p.savedMacros = map[uint32][]*macro{}
		}
		p.savedMacros[id] = append(saved, p.symbols.list[id].macro)
	} else if n := len(saved) - 1; n >= 0 {
		p.symbols.list[id].macro, p.savedMacros[id] = saved[n], saved[:n]
	}
}
