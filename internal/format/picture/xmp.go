package picture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"
)

const (
	avmNamespace = "http://www.communicatingastronomy.org/avm/1.0/"
	jpegXMPLabel = "http://ns.adobe.com/xap/1.0/\x00"
	pngXMPLabel  = "XML:com.adobe.xmp"
	// ImageMagick stores the packet as hexadecimal text under this label.
	pngHexLabel = "Raw profile type xmp"

	maxXMPBytes = 16 << 20
)

// jpegXMP returns the XMP packet among the segments before the pixels.
func jpegXMP(file io.ReaderAt) ([]byte, error) {
	const app1, startOfScan = 0xe1, 0xda
	r := bufio.NewReader(io.NewSectionReader(file, 2, 1<<62))
	for {
		head, err := r.Peek(4)
		if err != nil || head[0] == 0xff && head[1] == startOfScan {
			return nil, ErrNoAVM
		}
		if head[0] != 0xff || head[1] == 0xff { // padding
			_, _ = r.Discard(1)
			continue
		}
		marker, segment := head[1], make([]byte, 2+max(2, int(binary.BigEndian.Uint16(head[2:]))))
		if _, err := io.ReadFull(r, segment); err != nil {
			return nil, ErrNoAVM
		}
		if packet, ok := bytes.CutPrefix(segment[4:], []byte(jpegXMPLabel)); ok && marker == app1 {
			return packet, nil
		}
	}
}

// pngXMP returns the XMP packet from a text chunk, which may follow the pixels.
func pngXMP(file io.ReaderAt) ([]byte, error) {
	for at := int64(len(pngMagic)); ; {
		var head [8 + len(pngHexLabel) + 1]byte
		if n, _ := file.ReadAt(head[:], at); n < len(head) {
			return nil, ErrNoAVM
		}
		size, kind := int64(binary.BigEndian.Uint32(head[:])), string(head[4:8])
		label, _, _ := strings.Cut(string(head[8:]), "\x00")
		if (kind == "iTXt" || kind == "zTXt" || kind == "tEXt") && (label == pngXMPLabel || label == pngHexLabel) {
			skip := min(size, int64(len(label)+1))
			packet, err := pngText(kind, io.NewSectionReader(file, at+8+skip, size-skip))
			if fields := bytes.Fields(packet); err == nil && label == pngHexLabel && len(fields) > 2 {
				packet, err = hex.AppendDecode(nil, bytes.Join(fields[2:], nil)) // after a name and a length
			}
			if err != nil {
				return nil, fmt.Errorf("the XMP tags are damaged (%w); tag the picture again", err)
			}
			return packet, nil
		}
		at += size + 12
	}
}

// pngText reads what follows the label of a text chunk.
func pngText(kind string, chunk io.Reader) ([]byte, error) {
	r := bufio.NewReader(chunk)
	compressed := kind == "zTXt"
	// A chunk that ends within these fields leaves no text, and so no tags.
	switch kind {
	case "zTXt":
		_, _ = r.Discard(1) // method
	case "iTXt":
		flag, _ := r.ReadByte()
		compressed = flag != 0
		_, _ = r.Discard(1)   // method
		_, _ = r.ReadSlice(0) // language
		_, _ = r.ReadSlice(0) // translated label
	}
	var text io.Reader = r
	if compressed {
		var err error
		if text, err = zlib.NewReader(r); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(text, maxXMPBytes))
}

// spatialTags returns the avm:Spatial.* properties by the rest of their names.
// XMP writes a property as an attribute, an element's text or a list of items.
func spatialTags(packet []byte) map[string][]string {
	tags := map[string][]string{}
	spatial := func(name xml.Name) (string, bool) {
		tag, ok := strings.CutPrefix(name.Local, "Spatial.")
		return tag, ok && (strings.HasPrefix(name.Space, strings.TrimSuffix(avmNamespace, "1.0/")) || name.Space == "avm")
	}
	// Captions in other encodings, and bare ampersands, do not spoil the position.
	d := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(packet, nil)))
	d.Strict = false
	for open := ""; ; {
		token, err := d.Token()
		if err != nil {
			return tags
		}
		switch token := token.(type) {
		case xml.StartElement:
			for _, attr := range token.Attr {
				if tag, ok := spatial(attr.Name); ok {
					tags[tag] = strings.Fields(attr.Value)
				}
			}
			if tag, ok := spatial(token.Name); ok {
				open, tags[tag] = tag, nil
			}
		case xml.CharData:
			if open != "" {
				tags[open] = append(tags[open], strings.Fields(string(token))...)
			}
		case xml.EndElement:
			if _, ok := spatial(token.Name); ok {
				open = ""
			}
		}
	}
}

// PNGChunk returns the tags as a whole iTXt chunk, with its length and
// checksum, to be written right after a PNG's IHDR chunk.
func (a AVM) PNGChunk() []byte {
	body := append([]byte("iTXt"+pngXMPLabel+"\x00\x00\x00\x00\x00"), a.XMP()...)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-4))
	return binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
}

// XMP returns the tags as an XMP packet.
func (a AVM) XMP() []byte {
	var b bytes.Buffer
	text := func(tag, value string) {
		fmt.Fprintf(&b, "<avm:%s>", tag)
		_ = xml.EscapeText(&b, []byte(value))
		fmt.Fprintf(&b, "</avm:%s>\n", tag)
	}
	list := func(tag string, values ...float64) {
		fmt.Fprintf(&b, "<avm:%s><rdf:Seq>", tag)
		for _, v := range values {
			fmt.Fprintf(&b, "<rdf:li>%.15g</rdf:li>", v)
		}
		fmt.Fprintf(&b, "</rdf:Seq></avm:%s>\n", tag)
	}
	b.WriteString("<?xpacket begin=\"\ufeff\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n" +
		`<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">` + "\n" +
		`<rdf:Description rdf:about="" xmlns:avm="` + avmNamespace + "\">\n")
	text("MetadataVersion", "1.1")
	text("Spatial.CoordinateFrame", a.Frame)
	text("Spatial.Equinox", fmt.Sprint(a.Equinox))
	text("Spatial.CoordsystemProjection", a.Projection)
	text("Spatial.Quality", "Full")
	list("Spatial.ReferenceValue", a.Value[:]...)
	list("Spatial.ReferenceDimension", float64(a.Width), float64(a.Height))
	list("Spatial.ReferencePixel", a.Pixel[:]...)
	// Every reader knows a scale and a rotation. Those that know the matrix prefer it.
	scale, rotation, misfit := a.scaleAndRotation()
	if a.CD[0]*a.CD[3] < a.CD[1]*a.CD[2] { // not mirrored
		list("Spatial.Scale", scale[:]...)
		text("Spatial.Rotation", fmt.Sprintf("%.15g", rotation))
	}
	if misfit > 0.01 {
		list("Spatial.CDMatrix", a.CD[:]...)
	}
	b.WriteString("</rdf:Description></rdf:RDF></x:xmpmeta>\n<?xpacket end=\"w\"?>")
	return b.Bytes()
}
