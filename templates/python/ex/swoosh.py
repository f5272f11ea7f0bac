"""The builders of Swoosh.Email."""

from .errors import NotPorted, argument_error, protocol_error, require
from .guards import is_atom, is_binary, is_pair, is_struct
from .inspection import inspect
from .values import MISSING, Atom, Term, changed, key, new_struct, struct_name


def _with(email: Term, field: Atom, value: Term) -> Term:
    require(struct_name(email) == "Swoosh.Email")
    return changed(email, {field: value})


def _mailbox(recipient: Term) -> Term:
    if is_struct(recipient):
        raise NotPorted(f"the protocol Swoosh.Email.Recipient for {struct_name(recipient)}")
    if not (is_binary(recipient) or isinstance(recipient, tuple)):
        raise protocol_error("Swoosh.Email.Recipient", recipient)
    name, address = recipient if is_pair(recipient) else (None, recipient)
    if not (is_binary(address) and address and (name is None or is_binary(name))):
        raise argument_error(f"{inspect(recipient)} cannot be formatted into a Recipient")
    return name or "", address


def _mailboxes(recipients: Term) -> list[Term]:
    if isinstance(recipients, list):
        return [_mailbox(one) for one in recipients]
    return [] if recipients is None else [_mailbox(recipients)]


def _prepend(email: Term, field: Atom, recipients: Term) -> Term:
    require(struct_name(email) == "Swoosh.Email")
    return _with(email, field, _mailboxes(recipients) + email[field])


def _put(email: Term, field: Atom, name: Term, value: Term) -> Term:
    require(struct_name(email) == "Swoosh.Email" and (is_atom(name) or field is Atom.headers))
    return _with(email, field, {**email[field], key(name): value})


def from_(email: Term, sender: Term) -> Term:
    return _with(email, Atom("from"), _mailbox(sender))


def reply_to(email: Term, recipients: Term) -> Term:
    formatted = _mailboxes if isinstance(recipients, list) else _mailbox
    return _with(email, Atom.reply_to, formatted(recipients))


def to(email: Term, recipients: Term) -> Term:
    return _prepend(email, Atom.to, recipients)


def cc(email: Term, recipients: Term) -> Term:
    return _prepend(email, Atom.cc, recipients)


def bcc(email: Term, recipients: Term) -> Term:
    return _prepend(email, Atom.bcc, recipients)


def put_to(email: Term, recipients: Term) -> Term:
    return _with(email, Atom.to, _mailboxes(recipients))


def put_cc(email: Term, recipients: Term) -> Term:
    return _with(email, Atom.cc, _mailboxes(recipients))


def put_bcc(email: Term, recipients: Term) -> Term:
    return _with(email, Atom.bcc, _mailboxes(recipients))


def subject(email: Term, text: Term) -> Term:
    return _with(email, Atom.subject, text)


def text_body(email: Term, body: Term) -> Term:
    return _with(email, Atom.text_body, body)


def html_body(email: Term, body: Term) -> Term:
    return _with(email, Atom.html_body, body)


def header(email: Term, name: Term, value: Term) -> Term:
    if not (is_binary(name) and is_binary(value)):
        raise argument_error("header/3 expects the header name and value to be strings.")
    return _put(email, Atom.headers, name, value)


def put_private(email: Term, name: Term, value: Term) -> Term:
    return _put(email, Atom.private, name, value)


def put_provider_option(email: Term, name: Term, value: Term) -> Term:
    return _put(email, Atom.provider_options, name, value)


def assign(email: Term, name: Term, value: Term) -> Term:
    return _put(email, Atom.assigns, name, value)


def new(fields: Term = MISSING) -> Term:
    email = new_struct(
        "Swoosh.Email",
        subject="",
        **dict.fromkeys(("from", "reply_to", "text_body", "html_body")),
        **{name: [] for name in ("to", "cc", "bcc", "attachments")},
        **{name: {} for name in ("headers", "private", "assigns", "provider_options")},
    )
    addressing = {"from": from_, "reply_to": reply_to, "to": to, "cc": cc, "bcc": bcc}
    for field, value in [] if fields is MISSING else fields:
        builder = addressing.get(str(field))
        email = builder(email, value) if builder else _with(email, field, value)
    return email
