// Package file is the transport for file: URLs. It reads JSON Lines, and appends
// bridgectl's own records, one message a line. docs/transports.md describes its URLs.
//
// # Writing
//
// A target opens the file for each batch. A new file is readable only by its owner.
// A line that a crash or a full disk cut short stays, and the next message starts
// on a new line.
//
// # Reading
//
// A source waits for a file that does not exist, and for the rest of half a line.
// It accepts a byte order mark, CRLF, blank lines and a missing final newline. It
// refuses to start on what is plainly not JSON Lines in UTF-8, such as CSV or
// indented JSON. An ephemeral source starts after the last newline.
//
// A line is a record if it has only a record's keys, with the kinds of value that
// they take. One without a payload must have an ID, a subject or headers, and no
// time or status. So {"id":"m1"} is an empty message, and {"id":7} is a payload.
//
// # Rotation
//
// A source finishes the file that it was in, reads those that were rotated since
// in the order of their modification times, and then reads the new one.
//
//   - It finds the file that it was in by its inode, under any name in the folder.
//     On Linux the time of birth counts too.
//   - It knows a plain or gzipped copy by a name that starts with the file's, by
//     its first 4 KiB, and by the 1 KiB before the offset.
//   - It knows files that were rotated since by names such as in.jsonl.1 and
//     in.jsonl-20260102.gz. Names such as in-2026-01-02.jsonl count if the file
//     that it was in has one.
//
// A running source keeps up to 256 files open that have had the name, and reads
// them even if they are moved away or deleted. It reads what a writer adds to the
// last rotated file, until that is renamed again or compressed.
//
// It reads another file under the same name from the start, even if that has the
// same lines, as after an editor's save. If the whole folder is copied or restored,
// content alone decides, and the source goes on from its offset.
package file
