package ex

import (
	"cmp"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
)

var (
	uriParts     = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?`)
	uriAuthority = regexp.MustCompile(`^(?:(.*)@)?(?:\[([a-zA-Z0-9:.]*)\]|([^:]*))(?::([0-9]*))?`)
	uriPlainHost = regexp.MustCompile(`^([^@]+@)?[\w.-]+(:[0-9]+)?$`)
	uriForbidden = regexp.MustCompile(`[^A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]|#[A-Za-z0-9\-._~:/?@!$&'()*+,;=%]*#`)
	uriBareColon = regexp.MustCompile(`^[^/?#]*:`)
	uriEscape    = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

func nilIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// URIParse is URI.parse/1.
func URIParse(value any) any {
	if StructName(value) == "URI" {
		return value
	}
	text := needText(value)
	spans := uriParts.FindStringSubmatchIndex(text)
	part := func(group int) any {
		if spans[2*group] < 0 {
			return nil
		}
		return text[spans[2*group]:spans[2*group+1]]
	}
	scheme, authority := strings.ToLower(Text(part(1))), uriAuthority.FindStringSubmatch(Text(part(2)))
	host, port := nilIfEmpty(authority[2]+authority[3]), defaultPorts[scheme]
	if part(2) == "" {
		host = ""
	}
	if authority[4] != "" {
		port = BigInt(authority[4])
	}
	return NewStruct("URI", "scheme", nilIfEmpty(scheme), "authority", part(2), "userinfo", nilIfEmpty(authority[1]),
		"host", host, "port", port, "path", nilIfEmpty(Text(part(3))), "query", part(4), "fragment", part(5))
}

// URINew is URI.new/1. An error names the part where Erlang gave up.
func URINew(value any) any {
	uri := URIParse(value).(Map)
	text, ok := value.(string)
	if !ok {
		return Ok{uri}
	}
	if authority, ok := uri.at("authority").(string); ok && !uriPlainHost.MatchString(authority) {
		panic(NotPorted("URI.new on an unusual host"))
	}
	switch forbidden := []rune(uriForbidden.FindString(text)); {
	case uri.at("scheme") == nil && uriBareColon.MatchString(text), uri.at("scheme") != nil && len(forbidden) > 0:
		return Error{":"}
	case len(forbidden) > 0:
		return Error{string(forbidden[len(forbidden)-1])}
	}
	return Ok{uri.with("authority", nil)}
}

// URINewOrRaise is URI.new!/1.
func URINewOrRaise(value any) any {
	result := URINew(value)
	if failed, ok := result.(Error); ok {
		panic(failure("URI.Error", "action", "parse", "reason", Atom("invalid_uri"), "part", failed.Reason,
			"message", "cannot parse due to reason invalid_uri: "+Inspect(failed.Reason)))
	}
	return result.(Ok).Value
}

// URIToString is URI.to_string/1.
func URIToString(uri any) string { return uriText(needStruct(uri, "URI")) }

func withoutDots(value any) any {
	path, ok := value.(string)
	if !ok {
		return nil
	}
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.HasSuffix(path, "/.") || strings.HasSuffix(path, "/..") {
		// Elixir's versions disagree with each other here.
		panic(NotPorted("URI.merge with the path " + Inspect(path)))
	}
	var kept []string
	for segment := range strings.SplitSeq(path[1:], "/") {
		if segment == ".." {
			kept = kept[:max(len(kept)-1, 0)]
		} else if segment != "." {
			kept = append(kept, segment)
		}
	}
	return "/" + strings.Join(kept, "/")
}

// URIMerge is URI.merge/2.
func URIMerge(first, second any) any {
	base, relative := URIParse(first).(Map), URIParse(second).(Map)
	path, query := relative.at("path"), relative.at("query")
	switch basePath := Text(base.at("path")); {
	case base.at("host") == nil:
		panic(ArgumentError("you must merge onto an absolute URI"))
	case relative.at("scheme") != nil || relative.at("host") != nil:
		return relative.with("scheme", cmp.Or(relative.at("scheme"), base.at("scheme")), "path", withoutDots(path))
	case path == nil:
		path, query = base.at("path"), cmp.Or(query, base.at("query"))
	case strings.HasPrefix(Text(path), "/"):
		path = withoutDots(path)
	default:
		path = withoutDots(basePath[:max(strings.LastIndex(basePath, "/"), 0)] + "/" + Text(path))
	}
	return base.with("path", path, "query", query, "fragment", relative.at("fragment"))
}

// URIAppendQuery is URI.append_query/2.
func URIAppendQuery(uri, query any) any {
	before := Text(needStruct(uri, "URI").at("query"))
	if before != "" {
		before = strings.TrimSuffix(before, "&") + "&"
	}
	return uri.(Map).with("query", before+needText(query))
}

// URIEncode is URI.encode/1.
func URIEncode(value any) string {
	return uriEscape.ReplaceAllStringFunc(encodeUnreserved(value), func(escape string) string {
		if character := URIDecode(escape); strings.Contains(":/?#[]@!$&'()*+,;=", character) {
			return character
		}
		return escape
	})
}

func encodeUnreserved(value any) string {
	return strings.ReplaceAll(URIEncodeWwwForm(value), "+", "%20")
}

// URIEncodeWwwForm is URI.encode_www_form/1.
func URIEncodeWwwForm(value any) string { return url.QueryEscape(need[string](value)) }

// URIDecode is URI.decode/1.
func URIDecode(value any) string {
	return uriEscape.ReplaceAllStringFunc(need[string](value), func(escape string) string {
		data, _ := hex.DecodeString(escape[1:])
		return string(data)
	})
}

// URIDecodeWwwForm is URI.decode_www_form/1.
func URIDecodeWwwForm(value any) string {
	return URIDecode(strings.ReplaceAll(need[string](value), "+", " "))
}

// URIEncodeQuery is URI.encode_query/1,2.
func URIEncodeQuery(pairs any, encoding ...any) string {
	encode := func(part any, role string) string {
		if IsList(part) {
			panic(ArgumentError("encode_query/2 " + role + " cannot be lists, got: " + Inspect(part)))
		}
		if optional(encoding, 0, nil) == Atom("rfc3986") {
			return encodeUnreserved(Text(part))
		}
		return URIEncodeWwwForm(Text(part))
	}
	return EnumMapJoin(pairs, "&", func(entry any) any {
		key, value := needPair(entry)
		return encode(key, "keys") + "=" + encode(value, "values")
	})
}

// URIDecodeQuery is URI.decode_query/1.
func URIDecodeQuery(query any) any {
	var fields Map
	for rest := need[string](query); rest != ""; {
		var field string
		field, rest, _ = strings.Cut(rest, "&")
		key, value, _ := strings.Cut(field, "=")
		fields = fields.Put(URIDecodeWwwForm(key), URIDecodeWwwForm(value))
	}
	return fields
}

// URIAppendPath is URI.append_path/2.
func URIAppendPath(uri, path any) any {
	before, added := Text(needStruct(uri, "URI").at("path")), needText(path)
	if strings.HasPrefix(added, "//") {
		panic(ArgumentError(`path cannot start with "//", got: ` + Inspect(path)))
	}
	if !strings.HasPrefix(added, "/") {
		panic(ArgumentError(`path must start with "/", got: ` + Inspect(path)))
	}
	return uri.(Map).with("path", strings.TrimSuffix(before, "/")+added)
}

// URIDefaultPort is URI.default_port/1.
func URIDefaultPort(scheme any) any { return defaultPorts[need[string](scheme)] }
