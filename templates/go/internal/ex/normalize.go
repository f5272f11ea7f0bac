package ex

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Go's library has no Unicode normalization. This covers the Latin, modern Greek and Cyrillic
// scripts, and characters that normalization leaves alone; any other text is NotPorted.
var normalizable = &unicode.RangeTable{
	R16: []unicode.Range16{
		{0, 0x33F, 1}, {0x345, 0x36F, 1}, {0x384, 0x386, 1}, {0x388, 0x482, 1}, {0x48A, 0x52F, 1}, {0x1E00, 0x1EFF, 1},
		{0x2002, 0x20CF, 1}, {0x2122, 0x2122, 1}, {0x2500, 0x27FF, 1}, {0x4E00, 0x9FFF, 1}, {0xFE0F, 0xFE0F, 1},
	},
	R32: []unicode.Range32{{0x1F000, 0x1FAFF, 1}},
}

// For each mark, pairs of a letter and the character that the two compose into.
var composedWith = map[rune]string{
	0x300: "AÀEÈIÌOÒUÙaàeèiìoòuùÜǛüǜNǸnǹЕЀИЍеѐиѝĒḔēḕŌṐōṑWẀwẁÂẦâầĂẰăằÊỀêềÔỒôồƠỜơờƯỪưừYỲyỳ",
	0x301: "AÁEÉIÍOÓUÚYÝaáeéiíoóuúyýCĆcćLĹlĺNŃnńRŔrŕSŚsśZŹzźÜǗüǘGǴgǵÅǺåǻÆǼæǽØǾøǿ¨΅ΑΆΕΈΗΉΙΊΟΌ" +
		"ΥΎΩΏϊΐαάεέηήιίϋΰοόυύωώϒϓГЃКЌгѓкќÇḈçḉĒḖēḗÏḮïḯKḰkḱMḾmḿÕṌõṍŌṒōṓPṔpṕŨṸũṹWẂwẃÂẤâấĂẮăắ" +
		"ÊẾêếÔỐôốƠỚơớƯỨưứ",
	0x302: "AÂEÊIÎOÔUÛaâeêiîoôuûCĈcĉGĜgĝHĤhĥJĴjĵSŜsŝWŴwŵYŶyŷZẐzẑẠẬạậẸỆẹệỌỘọộ",
	0x303: "AÃNÑOÕaãnñoõIĨiĩUŨuũVṼvṽÂẪâẫĂẴăẵEẼeẽÊỄêễÔỖôỗƠỠơỡƯỮưữYỸyỹ",
	0x304: "AĀaāEĒeēIĪiīOŌoōUŪuūÜǕüǖÄǞäǟȦǠȧǡÆǢæǣǪǬǫǭÖȪöȫÕȬõȭȮȰȯȱYȲyȳИӢиӣУӮуӯGḠgḡḶḸḷḹṚṜṛṝ",
	0x306: "AĂaăEĔeĕGĞgğIĬiĭOŎoŏUŬuŭУЎИЙийуўЖӁжӂАӐаӑЕӖеӗȨḜȩḝẠẶạặ",
	0x307: "CĊcċEĖeėGĠgġIİZŻzżAȦaȧOȮoȯBḂbḃDḊdḋFḞfḟHḢhḣMṀmṁNṄnṅPṖpṗRṘrṙSṠsṡŚṤśṥŠṦšṧṢṨṣṩTṪtṫWẆ" +
		"wẇXẊxẋYẎyẏſẛ",
	0x308: "AÄEËIÏOÖUÜaäeëiïoöuüyÿYŸΙΪΥΫιϊυϋϒϔЕЁІЇеёіїАӒаӓӘӚәӛЖӜжӝЗӞзӟИӤиӥОӦоӧӨӪөӫЭӬэӭУӰуӱЧӴ" +
		"чӵЫӸыӹHḦhḧÕṎõṏŪṺūṻWẄwẅXẌxẍtẗ",
	0x309: "AẢaảÂẨâẩĂẲăẳEẺeẻÊỂêểIỈiỉOỎoỏÔỔôổƠỞơởUỦuủƯỬưửYỶyỷ",
	0x30A: "AÅaåUŮuůwẘyẙ",
	0x30B: "OŐoőUŰuűУӲуӳ",
	0x30C: "CČcčDĎdďEĚeěLĽlľNŇnňRŘrřSŠsšTŤtťZŽzžAǍaǎIǏiǐOǑoǒUǓuǔÜǙüǚGǦgǧKǨkǩƷǮʒǯjǰHȞhȟ",
	0x30F: "AȀaȁEȄeȅIȈiȉOȌoȍRȐrȑUȔuȕѴѶѵѷ",
	0x311: "AȂaȃEȆeȇIȊiȋOȎoȏRȒrȓUȖuȗ",
	0x31B: "OƠoơUƯuư",
	0x323: "BḄbḅDḌdḍHḤhḥKḲkḳLḶlḷMṂmṃNṆnṇRṚrṛSṢsṣTṬtṭVṾvṿWẈwẉZẒzẓAẠaạEẸeẹIỊiịOỌoọƠỢơợUỤuụƯỰưự" +
		"YỴyỵ",
	0x324: "UṲuṳ",
	0x325: "AḀaḁ",
	0x326: "SȘsșTȚtț",
	0x327: "CÇcçGĢgģKĶkķLĻlļNŅnņRŖrŗSŞsşTŢtţEȨeȩDḐdḑHḨhḩ",
	0x328: "AĄaąEĘeęIĮiįUŲuųOǪoǫ",
	0x32D: "DḒdḓEḘeḙLḼlḽNṊnṋTṰtṱUṶuṷ",
	0x32E: "HḪhḫ",
	0x330: "EḚeḛIḬiḭUṴuṵ",
	0x331: "BḆbḇDḎdḏKḴkḵLḺlḻNṈnṉRṞrṟTṮtṯZẔzẕhẖ",
}

// Where each run of marks with one combining class starts.
var combiningClasses = [][2]rune{
	{0x300, 230}, {0x315, 232}, {0x316, 220}, {0x31A, 232}, {0x31B, 216}, {0x31C, 220},
	{0x321, 202}, {0x323, 220}, {0x327, 202}, {0x329, 220}, {0x334, 1}, {0x339, 220}, {0x33D, 230},
	{0x345, 240}, {0x346, 230}, {0x347, 220}, {0x34A, 230}, {0x34D, 220}, {0x34F, 0}, {0x350, 230},
	{0x353, 220}, {0x357, 230}, {0x358, 232}, {0x359, 220}, {0x35B, 230}, {0x35C, 233},
	{0x35D, 234}, {0x35F, 233}, {0x360, 234}, {0x362, 233}, {0x363, 230}, {0x370, 0},
}

var compositions = sync.OnceValues(func() (map[[2]rune]rune, map[rune][2]rune) {
	composed, parts := map[[2]rune]rune{}, map[rune][2]rune{}
	for mark, letters := range composedWith {
		for pair := range slices.Chunk([]rune(letters), 2) {
			composed[[2]rune{pair[0], mark}], parts[pair[1]] = pair[1], [2]rune{pair[0], mark}
		}
	}
	return composed, parts
})

func combiningClass(r rune) (class rune) {
	for _, run := range combiningClasses {
		if r < run[0] {
			break
		}
		class = run[1]
	}
	return class
}

func appendDecomposed(out []rune, r rune) []rune {
	_, parts := compositions()
	if pair, ok := parts[r]; ok {
		return appendDecomposed(appendDecomposed(out, pair[0]), pair[1])
	}
	if !unicode.Is(normalizable, r) {
		panic(NotPorted("Unicode normalization of " + Inspect(string(r))))
	}
	place, class := len(out), combiningClass(r)
	for class > 0 && place > 0 && combiningClass(out[place-1]) > class {
		place--
	}
	return slices.Insert(out, place, r)
}

func compose(runes []rune) (out []rune) {
	composed, _ := compositions()
	starter := 0
	for _, r := range runes {
		if last := len(out) - 1; last >= 0 && (last == starter || combiningClass(out[last]) < combiningClass(r)) {
			if both, ok := composed[[2]rune{out[starter], r}]; ok {
				out[starter] = both
				continue
			}
		}
		if combiningClass(r) == 0 {
			starter = len(out)
		}
		out = append(out, r)
	}
	return out
}

// StringNormalize is String.normalize/2.
func StringNormalize(value, form any) string {
	compatible := form == Atom("nfkc") || form == Atom("nfkd")
	require(compatible || form == Atom("nfc") || form == Atom("nfd"))
	var runes []rune
	for _, r := range needText(value) {
		if compatible && r > unicode.MaxASCII && (r < 0xC0 || r > 0x131) {
			panic(NotPorted("Unicode compatibility forms of " + Inspect(string(r))))
		}
		runes = appendDecomposed(runes, r)
	}
	if strings.HasSuffix(Text(form), "c") {
		runes = compose(runes)
	}
	return string(runes)
}

// UnicodeCharactersToNfcBinary is :unicode.characters_to_nfc_binary/1.
func UnicodeCharactersToNfcBinary(data any) any {
	return StringNormalize(UnicodeCharactersToBinary(data), Atom("nfc"))
}

// UnicodeCharactersToNfdBinary is :unicode.characters_to_nfd_binary/1.
func UnicodeCharactersToNfdBinary(data any) any {
	return StringNormalize(UnicodeCharactersToBinary(data), Atom("nfd"))
}
