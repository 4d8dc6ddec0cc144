"""XMP as a tree: parsing it safely, and its structures in each of the ways RDF spells them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from facefold.errors import PhotoError
from facefold.photos.formats import MAX_XMP_BYTES, MAX_XMP_DEPTH, MAX_XMP_ELEMENTS

Element = Any
"""An lxml element; the library ships no types."""

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "facefold": "urn:facefold:xmp:1/",
}
_SYNTAX = (f"{{{NAMESPACES['rdf']}}}", "{http://www.w3.org/XML/")
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">\n'
    '</rdf:RDF>\n</x:xmpmeta><?xpacket end="w"?>'
).encode()


def tag(name: str) -> str:
    """lxml's spelling of a name such as rdf:li."""
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def parse(data: bytes) -> Element:
    """The packet's rdf:RDF element. A blank file is an empty packet."""
    if len(data) > MAX_XMP_BYTES:
        raise PhotoError(f"XMP is over the limit of {MAX_XMP_BYTES:,} bytes")
    if data.count(b"<") + data.count(b"=") > MAX_XMP_ELEMENTS:
        raise PhotoError(f"XMP is over the limit of {MAX_XMP_ELEMENTS:,} tags and attributes")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(data.lstrip() or _EMPTY, parser)
    except etree.LxmlError as error:
        raise PhotoError(f"XMP is not well-formed XML: {error.args[0]}") from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise PhotoError("XMP may not declare a document type or entities")
    if root.xpath(f"boolean({'/*' * (MAX_XMP_DEPTH + 1)})"):
        raise PhotoError(f"XMP is nested deeper than the limit of {MAX_XMP_DEPTH}")
    rdf = next(root.iter(tag("rdf:RDF")), None)
    if rdf is None:
        raise PhotoError("XML, but not XMP: it has no rdf:RDF element")
    return rdf


def serialized(rdf: Element) -> bytes:
    """The whole document that `rdf` is in, as UTF-8."""
    tree = rdf.getroottree()
    wrapped = bool(tree.xpath("/processing-instruction('xpacket')"))
    return bytes(etree.tostring(tree, encoding="utf-8", xml_declaration=not wrapped)) + b"\n"


def properties(rdf: Element, name: str) -> list[Element]:
    """A top-level property, which any of the descriptions may hold."""
    return list(rdf.iterfind(f"*/{tag(name)}"))


def body(struct: Element) -> Element:
    """The element that carries a structure's fields: itself, or a description inside it."""
    inner = struct.find(tag("rdf:Description"))
    return struct if inner is None else inner


def child(struct: Element, name: str) -> Element | None:
    return body(struct).find(tag(name))


def text(struct: Element | None, name: str) -> str:
    """A field, whether an attribute or an element; empty if there is none."""
    if struct is None:
        return ""
    element = child(struct, name)
    if element is None:
        return spaced(body(struct).get(tag(name), ""))
    first = next(items(element), element)  # of several languages
    return spaced("".join(first.xpath("text()")))


def spaced(value: str) -> str:
    """With plain single spaces, whatever was pasted in or an editor wrapped."""
    return " ".join(value.split())


def set_text(struct: Element, name: str, value: str | None) -> None:
    """Set a field in the spelling that it has, or its structure has. None removes it."""
    holder = body(struct)
    element = child(struct, name)
    if value is None:
        holder.attrib.pop(tag(name), None)
        if element is not None:
            remove(element)
    elif element is not None:
        element.clear(keep_tail=True)
        element.text = value
    elif tag(name) in holder.attrib:
        holder.set(tag(name), value)
    else:
        add(as_struct(struct), name).text = value


def as_struct(struct: Element) -> Element:
    """The element to add fields to. RDF allows none beside fields that are attributes."""
    holder = body(struct)
    if holder is struct and struct.get(tag("rdf:parseType")) is None:
        for name in list(struct.attrib):
            if not name.startswith(_SYNTAX):
                etree.SubElement(struct, name).text = struct.attrib.pop(name)
        struct.set(tag("rdf:parseType"), "Resource")
    return holder


def items(array: Element | None) -> Iterator[Element]:
    if array is not None:
        yield from array.iterfind(f"*/{tag('rdf:li')}")


def add(parent: Element, name: str, *also_declare: str) -> Element:
    """A new last child, on a line of its own."""
    prefixes = (name.partition(":")[0], *also_declare)
    known = parent.nsmap.values()
    missing = {each: NAMESPACES[each] for each in prefixes if NAMESPACES[each] not in known}
    indent = "\n" + " " * sum(1 for _ in parent.iterancestors())
    if len(parent):
        parent[-1].tail = indent
    else:
        parent.text = indent
    element = etree.SubElement(parent, tag(name), nsmap=missing)
    element.tail = indent.removesuffix(" ")
    return element


def add_struct(parent: Element, name: str, fields: dict[str, str]) -> Element:
    struct = as_struct(add(parent, name, *(field.partition(":")[0] for field in fields)))
    for field, value in fields.items():
        add(struct, field).text = value
    return struct


def add_property(rdf: Element, name: str) -> Element:
    """A top-level property in a description of its own, about what the others are about."""
    about = next(iter(rdf.xpath("*/@rdf:about", namespaces=NAMESPACES)), "")
    description = add(rdf, "rdf:Description", name.partition(":")[0])
    description.set(tag("rdf:about"), about)
    return add(description, name)


def words(rdf: Element, name: str) -> list[str]:
    """The texts of a top-level property: an array's, or its only one."""
    texts = [description.get(tag(name), "") for description in rdf.iterfind("*")]
    for found in properties(rdf, name):
        texts += ["".join(each.xpath("text()")) for each in list(items(found)) or [found]]
    return list(dict.fromkeys(filter(None, map(spaced, texts))))


def set_words(rdf: Element, name: str, texts: Sequence[str], array: str = "Bag") -> None:
    """Make a top-level array hold these. It is left alone if it does, and goes if empty."""
    if set(texts) == set(words(rdf, name)):
        return
    remove_properties(rdf, re.compile(re.escape(tag(name))))
    if texts:
        holder = add(add_property(rdf, name), f"rdf:{array}")
        for value in texts:
            item = add(holder, "rdf:li")
            item.text = value
            if array == "Alt":
                item.set("{http://www.w3.org/XML/1998/namespace}lang", "x-default")


def remove_properties(rdf: Element, pattern: re.Pattern[str]) -> None:
    """The top-level ones whose names, in lxml's spelling, match."""
    for description in rdf.findall("*"):
        for name in list(filter(pattern.fullmatch, description.attrib)):
            del description.attrib[name]
        elements = [each for each in description.iterfind("*") if pattern.fullmatch(each.tag)]
        for element in elements:
            remove(element)
        if not elements and not len(description) and set(description.attrib) <= {tag("rdf:about")}:
            remove(description)


def leaves(rdf: Element) -> set[tuple[str, ...]]:
    """Every value with the fields that lead to it, however RDF spells them."""
    found = set()
    for element in rdf.iter("*"):
        steps = [each.tag for each in (*reversed(list(element.iterancestors())), element)]
        steps = [step for step in steps[steps.index(rdf.tag) :] if not step.startswith(_SYNTAX)]
        found.add((*steps, spaced(element.text or "")))
        found |= {(*steps, k, spaced(v)) for k, v in element.items() if not k.startswith(_SYNTAX)}
    return {leaf for leaf in found if leaf[-1]}


def remove(element: Element) -> None:
    """Take an element out, and a top-level description that it leaves empty."""
    parent, previous = element.getparent(), element.getprevious()
    if previous is None:
        parent.text = element.tail
    else:
        previous.tail = element.tail
    parent.remove(element)
    above = parent.getparent()
    is_empty = not len(parent) and set(parent.attrib) <= {tag("rdf:about")}
    if is_empty and above is not None and above.tag == tag("rdf:RDF"):
        remove(parent)
