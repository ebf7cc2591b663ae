// Package bip39 holds the English word list of BIP-39 (Palatinus, Rusnak, Voisine and Bowe; MIT licence).
// The libraries that carry it index it at start-up, which every command would pay for.
package bip39

import _ "embed"

// English is the list's 2,048 words in order, apart by white space.
//
//go:embed english.txt
var English string
