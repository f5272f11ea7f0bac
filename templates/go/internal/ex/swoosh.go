package ex

// The builders of Swoosh.Email.

func needEmail(email any) Map { return needStruct(email, "Swoosh.Email") }

func mailbox(recipient any) any {
	if IsStruct(recipient) {
		panic(NotPorted("the protocol Swoosh.Email.Recipient for " + StructName(recipient)))
	}
	if !IsBinary(recipient) && !IsTuple(recipient) {
		panic(protocolError("Swoosh.Email.Recipient", recipient, ""))
	}
	parts, ok := TupleOf(recipient, 2)
	if !ok {
		parts = List{nil, recipient}
	}
	if address, _ := parts[1].(string); address == "" || parts[0] != nil && !IsBinary(parts[0]) {
		panic(ArgumentError(Inspect(recipient) + " cannot be formatted into a Recipient"))
	}
	return Tuple{Text(parts[0]), parts[1]}
}

func mailboxes(recipients any) any { return EnumMap(ListWrap(recipients), mailbox) }

func prependMailboxes(email any, field Atom, recipients any) any {
	return needEmail(email).with(field, Append(mailboxes(recipients), Field(email, field)))
}

func putInEmail(email any, field Atom, name, value any) any {
	require(IsAtom(name) || field == "headers")
	return needEmail(email).with(field, needMap(Field(email, field)).Put(name, value))
}

// EmailFrom is Swoosh.Email.from/2.
func EmailFrom(email, sender any) any {
	return needEmail(email).with("from", mailbox(sender))
}

// EmailReplyTo is Swoosh.Email.reply_to/2.
func EmailReplyTo(email, recipients any) any {
	if IsList(recipients) {
		return needEmail(email).with("reply_to", mailboxes(recipients))
	}
	return needEmail(email).with("reply_to", mailbox(recipients))
}

// EmailTo is Swoosh.Email.to/2.
func EmailTo(email, recipients any) any {
	return prependMailboxes(email, "to", recipients)
}

// EmailCc is Swoosh.Email.cc/2.
func EmailCc(email, recipients any) any {
	return prependMailboxes(email, "cc", recipients)
}

// EmailBcc is Swoosh.Email.bcc/2.
func EmailBcc(email, recipients any) any {
	return prependMailboxes(email, "bcc", recipients)
}

// EmailPutTo is Swoosh.Email.put_to/2.
func EmailPutTo(email, recipients any) any {
	return needEmail(email).with("to", mailboxes(recipients))
}

// EmailPutCc is Swoosh.Email.put_cc/2.
func EmailPutCc(email, recipients any) any {
	return needEmail(email).with("cc", mailboxes(recipients))
}

// EmailPutBcc is Swoosh.Email.put_bcc/2.
func EmailPutBcc(email, recipients any) any {
	return needEmail(email).with("bcc", mailboxes(recipients))
}

// EmailSubject is Swoosh.Email.subject/2.
func EmailSubject(email, text any) any {
	return needEmail(email).with("subject", text)
}

// EmailTextBody is Swoosh.Email.text_body/2.
func EmailTextBody(email, text any) any {
	return needEmail(email).with("text_body", text)
}

// EmailHtmlBody is Swoosh.Email.html_body/2.
func EmailHtmlBody(email, text any) any {
	return needEmail(email).with("html_body", text)
}

// EmailHeader is Swoosh.Email.header/3.
func EmailHeader(email, name, value any) any {
	if !IsBinary(name) || !IsBinary(value) {
		panic(ArgumentError("header/3 expects the header name and value to be strings."))
	}
	return putInEmail(email, "headers", name, value)
}

// EmailPutPrivate is Swoosh.Email.put_private/3.
func EmailPutPrivate(email, name, value any) any {
	return putInEmail(email, "private", name, value)
}

// EmailPutProviderOption is Swoosh.Email.put_provider_option/3.
func EmailPutProviderOption(email, name, value any) any {
	return putInEmail(email, "provider_options", name, value)
}

// EmailAssign is Swoosh.Email.assign/3.
func EmailAssign(email, name, value any) any {
	return putInEmail(email, "assigns", name, value)
}

// EmailNew is Swoosh.Email.new/0,1.
func EmailNew(fields ...any) any {
	var email any = NewStruct("Swoosh.Email",
		"subject", "", "from", nil, "reply_to", nil, "text_body", nil, "html_body", nil,
		"to", List{}, "cc", List{}, "bcc", List{}, "attachments", List{},
		"headers", Map{}, "private", Map{}, "assigns", Map{}, "provider_options", Map{},
	)
	addressing := map[Atom]func(any, any) any{"from": EmailFrom, "reply_to": EmailReplyTo, "to": EmailTo, "cc": EmailCc, "bcc": EmailBcc}
	for _, entry := range need[List](optional(fields, 0, List{})) {
		if field, value := needPair(entry); addressing[need[Atom](field)] != nil {
			email = addressing[field.(Atom)](email, value)
		} else {
			email = needEmail(email).Put(field, value)
		}
	}
	return email
}
