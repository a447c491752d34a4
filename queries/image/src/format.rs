//! The layout of an image file, which `exporter/` writes.
//!
//! A file is the magic `JULIENNE`, the CRC-32C of all that follows, the length of each section, and the sections.
//! Each [`Table`] has two sections: the offsets of its records, and the records, which are sequences of LEB128 numbers
//! and refer to each other by position. The [`Section`]s follow. Fixed-size numbers are little-endian.
//!
//! An image stands alone: it names the modules, type names and mutable constants of other images instead of
//! numbering them. The checksum is verified on opening, so decoding takes a malformed record for a bug: it panics, and
//! never loops or allocates without bound.

use std::fs;
use std::ops::Range;
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

#[derive(Clone, Copy)]
pub(crate) enum Table {
    Symbols,
    Modules,
    TypeNames,
    Types,
    Values,
    Globals,
    Methods,
    Bodies,
    Lines,
    Instances,
}

#[derive(Clone, Copy)]
pub(crate) enum Section {
    /// Julia's folders for the system image; dependencies and extensions for a package.
    About = 2 * (Table::Instances as isize + 1),
    Docstrings,
    GlobalIndex,
    TypeNameIndex,
    /// In order: each bucket, then its first method above the two bits of the position that its listing goes by.
    Buckets,
    /// For each bucket, its methods sorted by a signed filter: that of their argument at one position.
    Listings,
    Keys,
    /// For each method, where its rivals start: those that it intersects without being more specific.
    RivalStarts,
    Rivals,
}

const MAGIC: &[u8] = b"JULIENNE";
const SECTIONS: usize = Section::Rivals as usize + 1;

/// A mapped file whose checksum is right.
pub(crate) struct File {
    map: Mmap,
    sections: [Range<usize>; SECTIONS],
}

impl File {
    /// `None` if the file is missing, truncated or corrupt.
    pub(crate) fn open(path: &Path) -> Option<Self> {
        let file = fs::File::open(path).ok()?;
        // SAFETY: images are replaced by renaming and never written in place, so the mapped bytes do not change.
        let map = unsafe { MmapOptions::new().populate().map(&file) }.ok()?;
        let (checksum, contents) = map.strip_prefix(MAGIC)?.split_first_chunk()?;
        if u32::from_le_bytes(*checksum) != crc32c::crc32c(contents) {
            return None;
        }
        let lengths = Words::new(contents.get(..4 * SECTIONS)?);
        let mut end = map.len() - contents.len() + 4 * SECTIONS;
        let sections = std::array::from_fn(|section| {
            let start = end;
            end += lengths.get(section) as usize;
            start..end
        });
        (end == map.len()).then_some(Self { map, sections })
    }

    #[inline]
    pub(crate) fn section(&self, section: Section) -> &[u8] {
        self.bytes(section as usize)
    }

    #[inline]
    pub(crate) fn words(&self, section: Section) -> Words<'_> {
        Words::new(self.section(section))
    }

    pub(crate) fn count(&self, table: Table) -> u32 {
        (self.sections[2 * table as usize].len() / 4) as u32
    }

    #[inline]
    pub(crate) fn record(&self, table: Table, index: u32) -> Cursor<'_> {
        let offset = Words::new(self.bytes(2 * table as usize)).get(index as usize);
        Cursor(&self.bytes(2 * table as usize + 1)[offset as usize..])
    }

    #[inline]
    fn bytes(&self, section: usize) -> &[u8] {
        &self.map[self.sections[section].clone()]
    }
}

/// Unaligned 32-bit numbers.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(&'a [[u8; 4]]);

impl<'a> Words<'a> {
    #[inline]
    fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> u32 {
        u32::from_le_bytes(self.0[index])
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.0.len()
    }
}

/// Reads a record from front to back.
#[derive(Clone)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn wide(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let [byte, rest @ ..] = self.0 else { panic!("a record ends inside a number") };
            self.0 = rest;
            value |= u64::from(byte & 0x7f) << shift;
            if *byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    #[inline(always)]
    pub(crate) fn number(&mut self) -> u32 {
        self.wide() as u32
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> bool {
        self.wide() != 0
    }

    /// A number stored plus one, so that 0 means none.
    #[inline]
    pub(crate) fn optional(&mut self) -> Option<u32> {
        self.number().checked_sub(1)
    }

    pub(crate) fn uuid(&mut self) -> u128 {
        u128::from(self.wide()) | u128::from(self.wide()) << 64
    }

    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// How many items follow. Each takes a byte at least, so a wrong count cannot ask for much memory.
    #[inline]
    pub(crate) fn count(&mut self) -> u32 {
        let count = self.number();
        assert!(count as usize <= self.0.len(), "a record ends inside a list");
        count
    }

    /// Bytes that follow their length.
    #[inline]
    pub(crate) fn bytes(&mut self) -> &'a [u8] {
        let length = self.number();
        self.take(length as usize)
    }

    #[inline]
    pub(crate) fn text(&mut self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// Items that follow their count.
    #[inline]
    pub(crate) fn list<T, List: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> List {
        (0..self.count()).map(|_| item(self)).collect()
    }

    pub(crate) fn skip(&mut self, numbers: u32) -> &mut Self {
        for _ in 0..numbers {
            self.wide();
        }
        self
    }

    pub(crate) fn skip_list(&mut self) -> &mut Self {
        let count = self.number();
        self.skip(count)
    }
}

/// FNV-1a with a final mix: `text_hash` in the exporter.
#[inline]
pub(crate) fn text_hash(text: &str) -> u64 {
    let state = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325, |state: u64, byte| (state ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01b3));
    (state ^ (state >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
