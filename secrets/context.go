package secrets

import "slices"

// zone is a part of the text around a value.
type zone uint32

const (
	zoneClose zone = iota // the last few words
	zoneLine
	zoneLineAbove
	zoneHigher
	zoneHeader // of its column
	zoneHeading
	zoneLink
	zoneBetween // a label and the value
	zoneAfter
)

// describeText describes the words of a text, and returns them until the next call.
func (d *description) describeText(z zone, text string) []term {
	d.scratch = appendTerms(d.scratch[:0], text)
	d.describeZone(z, d.scratch)
	return d.scratch
}

// describeZone tells which words, pairs of words and roles a zone has, in no order.
func (d *description) describeZone(z zone, terms []term) {
	seen := roles(plainRole)
	for i, t := range terms {
		if t.role < markRole && t.role != grammarRole {
			d.add(wordInZone, uint32(z), t.hash)
			if i > 0 && z != zoneHigher && terms[i-1].isWord() && t.isWord() {
				d.add(pairInZone, terms[i-1].hash, t.hash+flags(z == zoneClose))
			}
		}
		if !seen.has(t.role) {
			seen |= roles(t.role)
			d.addCrossed(roleInZone, uint32(z), uint32(t.role))
		}
	}
}

// headIndex returns the index of the last term before the marks and links that join them to the value.
func headIndex(terms []term) int {
	last := len(terms) - 1
	for last >= 0 && (terms[last].role >= markRole || terms[last].role == linkRole) {
		last--
	}
	return last
}

// describeHead tells exactly what comes just before the value.
func (d *description) describeHead() {
	var words, kinds uint32
	for n := uint32(1); n <= 5; n++ {
		t := termAt(d.before, len(d.before)-int(n))
		words, kinds = mix(words, t.hash), mix(kinds, t.coarse())
		d.addCrossed(lastRoles, n, kinds)
		if n <= 3 {
			d.addCrossed(lastWords, n, words)
		}
	}
	last := headIndex(d.before)
	head, qualifier := termAt(d.before, last), termAt(d.before, last-1)
	d.joint = 0
	for _, t := range d.before[last+1:] {
		d.joint |= roles(t.role)
	}
	d.head = mix(head.coarse(), uint32(d.joint))
	d.addCrossed(headWord, head.hash, 0)
	d.addCrossed(headRoles, head.coarse(), qualifier.coarse())
	d.addCrossed(headPair, head.hash, qualifier.hash)
}

func (d *description) describeZonesBefore() {
	closeFrom := headIndex(d.before) - 3
	end := len(d.before)
	z := zoneClose
	for i := end - 1; i >= -1; i-- {
		if termAt(d.before, i).role == newlineRole {
			d.describeZone(z, d.before[i+1:end])
			end, z = i+1, min(max(z+1, zoneLineAbove), zoneHigher)
		} else if z == zoneClose && i < closeFrom {
			d.describeZone(z, d.before[i+1:end])
			end, z = i+1, zoneLine
		}
	}
}

// describeTellingWords tells of the nearest words that say what a value is, and of what lies between them and it.
// length is that of the text before the value.
func (d *description) describeTellingWords(length int) {
	breaks := roles(newlineRole, stopRole)
	notable := breaks | roles(generatedRole, assignmentRole, linkRole, negationRole)
	var gap roleSet
	var rank uint32
	seenCredential := false
	d.nearest = 0
	for i, t := range slices.Backward(d.before) {
		credential := t.role == passwordRole || t.role == secretRole
		isFirstCredential := credential && !seenCredential
		if t.namesKind() && (rank < 2 || isFirstCredential) {
			which := rank<<8 | uint32(t.role)
			qualifier := termAt(d.before, i-1)
			sequel := termAt(d.before, i+1)
			d.addCrossed(tellingDistance, which, scale((length-int(t.at))/4))
			d.addCrossed(tellingGap, which, uint32(gap))
			d.add(tellingWord, which, t.hash)
			d.add(qualifierWord, which, qualifier.hash)
			d.addCrossed(qualifierRole, which, qualifier.coarse()<<1|flags(t.joined))
			d.add(sequelWord, which, sequel.hash)
			d.addCrossed(sequelRole, which, sequel.coarse()<<1|flags(sequel.joined))
			if rank == 0 {
				d.nearest = uint32(t.role)<<1 | flags(gap&breaks != 0)
			} else {
				d.addCrossed(tellingPair, which, d.nearest)
			}
			seenCredential, rank = seenCredential || credential, min(rank+1, 2)
		}
		gap |= roles(t.role) & notable
	}
}

// describeSentence tells what the value's sentence is about: in "the secret (see the page) is", it is the secret.
func (d *description) describeSentence() {
	outlined := roles(linkRole, negationRole, prepositionRole, entryRole, generatedRole, assignmentRole, stopRole)
	var outline, telling uint32
	var subject, outer term
	parts := 0
	asides := 0
	label := -1
	previous := plainRole
	for i := sentenceEnd(d.before) - 1; i >= 0 && d.before[i].role < stopRole; i-- {
		t := d.before[i]
		switch t.hash {
		case ')':
			asides++
		case '(':
			asides = max(0, asides-1)
		}
		if asides > 0 || t.hash == '(' {
			continue
		}
		if outer.hash == 0 && t.role < markRole && t.role != linkRole {
			outer = t
		}
		if t.namesKind() {
			subject = t
		}
		if t.role.isLabel() && label < 0 {
			label = i
		}
		if t.hash == ',' {
			t.role = stopRole
		}
		if (t.namesKind() || outlined.has(t.role)) && t.role != previous && parts < 5 {
			outline = mix(outline, uint32(t.role))
			previous = t.role
			parts++
			if parts >= 2 && parts <= 4 {
				d.add(sentenceOutline, uint32(d.joint), outline)
			}
			if t.namesKind() && telling < 1<<16 {
				telling = telling<<8 | uint32(t.role)
			}
		}
	}
	d.addCrossed(sentenceTelling, telling, 0)
	d.addCrossed(sentenceSubject, uint32(d.joint), uint32(subject.role))
	d.addCrossed(outerRole, uint32(d.joint), outer.coarse())
	d.add(outerWord, outer.hash, 0)
	if label >= 0 {
		d.addCrossed(labelSequel, uint32(d.joint), uint32(d.before[label].role)<<16|termAt(d.before, label+1).coarse())
		d.describeZone(zoneBetween, d.before[label+1:])
	}
}

// sentenceEnd returns how many terms come before the joint. The end of an aside or of a sentence is no part of one.
func sentenceEnd(terms []term) int {
	end := len(terms)
	for head := headIndex(terms); end > head+1 && terms[end-1].hash != ')' && terms[end-1].role != stopRole; {
		end--
	}
	return end
}

func (d *description) describeAfter() {
	first, second := termAt(d.after, 0), termAt(d.after, 1)
	d.addCrossed(nextWord, first.hash, 0)
	d.addCrossed(nextRole, first.coarse(), 0)
	if first.role != newlineRole {
		d.add(nextWords, first.hash, second.hash)
		d.addCrossed(nextRoles, first.coarse(), second.coarse())
	}
	end := 0
	for termAt(d.after, end).role != newlineRole {
		end++
	}
	line := d.after[:end]
	d.describeZone(zoneAfter, line)
	d.addCrossed(tellingSoon, uint32(firstTelling(line[:min(end, 6)])), 0)
	d.addCrossed(tellingOnBothSides, uint32(firstTelling(line)), d.nearest)
	d.addCrossed(tellingBelow, uint32(firstTelling(d.after[end:])), 0)

	var path uint32 // its first few terms, as in "is the"
	var gap roleSet
	for i, t := range line {
		if t.namesKind() {
			d.addCrossed(pathToTelling, uint32(t.role), path)
			d.addCrossed(gapToTelling, uint32(t.role), uint32(gap))
			d.addCrossed(tellingSequel, uint32(t.role), termAt(line, i+1).coarse())
			break
		}
		if i < 3 {
			path = mix(path, t.hash)
		}
		if !t.isWord() || t.role == negationRole {
			gap |= roles(t.role)
		}
	}
}
