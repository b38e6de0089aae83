// Package token defines what the preprocessor hands to the parser.
package token

import "github.com/trefoil-cl/trefoil/internal/diag"

// Token is a preprocessing token. Keywords are not told from identifiers.
type Token struct {
	// Text is the spelling, without line splices. A literal keeps its prefix, quotes and escapes.
	Text string
	Loc  diag.Loc
	// ID is the same for all identifiers of one spelling in one run of the preprocessor. IDs are
	// dense from 1, so a slice can stand in for a map of names. Other tokens have 0.
	ID    uint32
	Kind  Kind
	Flags Flags
}

// Flags describe a token's surroundings. Only the preprocessor needs them.
type Flags uint8

// The flags.
const (
	SpaceBefore Flags = 1 << iota
	StartsLine
	NoExpand // a macro's name that was met inside that macro, and so never expands
)

// Kind is the class of a token. A digraph has the kind of what it stands for.
type Kind uint8

// The kinds.
const (
	EOF Kind = iota // ends every list of tokens
	Ident
	Number // a preprocessing number, which may yet be no valid constant
	Char
	String
	Invalid // a stray character or an open quote; the preprocessor reports and drops it

	// PragmaUnroll is followed by the tokens of its count, if any, with macros expanded, and
	// then always by PragmaEnd. The other pragmas are one token each.
	PragmaUnroll
	PragmaEnd
	PragmaNoUnroll
	PragmaFPContract // Text is ON, OFF or DEFAULT
	PragmaPack       // Text is the largest alignment of the struct members that follow, or 0 for none
	PragmaEnable     // Text is a supported extension
	PragmaDisable    // Text is a supported extension, or "all"

	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace
	Dot
	Arrow
	Ellipsis
	Comma
	Semicolon
	Colon
	Question
	Hash
	HashHash

	Inc
	Dec
	Not
	Tilde
	Plus
	Minus
	Star
	Slash
	Percent
	Amp
	Pipe
	Caret
	Shl
	Shr
	AndAnd
	OrOr
	Less
	Greater
	LessEq
	GreaterEq
	Eq
	NotEq

	Assign
	PlusAssign // this and the following are in the order of Plus to Shr
	MinusAssign
	StarAssign
	SlashAssign
	PercentAssign
	AmpAssign
	PipeAssign
	CaretAssign
	ShlAssign
	ShrAssign

	NumKinds
)

var kindNames = [NumKinds]string{
	EOF: "end of file", Ident: "identifier", Number: "number", Char: "character constant",
	String: "string literal", Invalid: "invalid token",
	PragmaUnroll: "#pragma unroll", PragmaEnd: "end of pragma", PragmaNoUnroll: "#pragma nounroll",
	PragmaFPContract: "#pragma OPENCL FP_CONTRACT", PragmaEnable: "#pragma OPENCL EXTENSION",
	PragmaDisable: "#pragma OPENCL EXTENSION", PragmaPack: "#pragma pack",

	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}",
	Dot: ".", Arrow: "->", Ellipsis: "...", Comma: ",", Semicolon: ";", Colon: ":", Question: "?",
	Hash: "#", HashHash: "##", Inc: "++", Dec: "--", Not: "!", Tilde: "~",
	Plus: "+", Minus: "-", Star: "*", Slash: "/", Percent: "%", Amp: "&", Pipe: "|", Caret: "^",
	Shl: "<<", Shr: ">>", AndAnd: "&&", OrOr: "||",
	Less: "<", Greater: ">", LessEq: "<=", GreaterEq: ">=", Eq: "==", NotEq: "!=",
	Assign: "=", PlusAssign: "+=", MinusAssign: "-=", StarAssign: "*=", SlashAssign: "/=",
	PercentAssign: "%=", AmpAssign: "&=", PipeAssign: "|=", CaretAssign: "^=",
	ShlAssign: "<<=", ShrAssign: ">>=",
}

// String gives a punctuator's spelling, or the name of another kind.
func (k Kind) String() string { return kindNames[k] }

// IsPragma reports whether k is one of the kinds that pragmas become.
func (k Kind) IsPragma() bool { return k >= PragmaUnroll && k <= PragmaDisable }

// IsAssign reports whether k is = or a compound assignment.
func (k Kind) IsAssign() bool { return k >= Assign && k <= ShrAssign }

// Operator returns the binary operator of a compound assignment: Plus for PlusAssign.
func (k Kind) Operator() Kind { return k - PlusAssign + Plus }

// Precedence ranks the binary operators from 1 for || to 10 for *. Other kinds have 0.
func (k Kind) Precedence() int { return int(precedence[k]) }

var precedence = [NumKinds]uint8{
	OrOr: 1, AndAnd: 2, Pipe: 3, Caret: 4, Amp: 5, Eq: 6, NotEq: 6,
	Less: 7, Greater: 7, LessEq: 7, GreaterEq: 7, Shl: 8, Shr: 8,
	Plus: 9, Minus: 9, Star: 10, Slash: 10, Percent: 10,
}
