//! Files that a plan must keep until it is carried out. A fleet's first render keeps them all, and one parent's files
//! are much alike, so they are compressed together.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Reading one file unpacks its whole block.
const BLOCK_BYTES: usize = 32 << 10;

/// The first block of some size, which the others can refer to, as parents of one kind are much alike too. Which one
/// that is changes nothing but their size.
static SAMPLE: OnceLock<Vec<u8>> = OnceLock::new();

/// Named texts, in order.
#[derive(Clone, Default)]
pub struct Packed(Box<[Arc<Block>]>);

/// One of them.
#[derive(Clone)]
pub struct PackedText {
    block: Arc<Block>,
    range: Range<u32>,
}

struct Block {
    compressed: Box<[u8]>,
    /// Where each name and each text ends.
    ends: Box<[u32]>,
}

impl Packed {
    pub fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Packed {
        let (mut blocks, mut plain, mut ends, mut files) = (
            Vec::new(),
            String::new(),
            Vec::new(),
            files.into_iter().peekable(),
        );
        while let Some((name, text)) = files.next() {
            for part in [name, text] {
                plain.push_str(part);
                ends.push(plain.len() as u32);
            }
            if plain.len() >= BLOCK_BYTES || files.peek().is_none() {
                let compressed = lz4_flex::block::compress_with_dict(
                    plain.as_bytes(),
                    sample(plain.len(), plain.as_bytes()),
                );
                blocks.push(Arc::new(Block {
                    compressed: compressed[..].into(),
                    ends: ends[..].into(),
                }));
                plain.clear();
                ends.clear();
            }
        }
        Packed(blocks.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each name with its text.
    pub fn files(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().flat_map(|block| {
            let plain = block.unpack();
            block
                .ranges()
                .map(move |[name, text]| (slice(&plain, &name), slice(&plain, &text)))
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = PackedText> {
        self.0.iter().flat_map(|block| {
            block.ranges().map(|[_, range]| PackedText {
                block: block.clone(),
                range,
            })
        })
    }
}

impl PackedText {
    pub fn unpack(&self) -> String {
        slice(&self.block.unpack(), &self.range)
    }
}

impl Block {
    fn unpack(&self) -> String {
        let size = self.ends.last().map_or(0, |size| *size as usize);
        let bytes =
            lz4_flex::block::decompress_with_dict(&self.compressed, size, sample(size, &[]));
        bytes
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .expect("what was packed unpacks")
    }

    fn ranges(&self) -> impl Iterator<Item = [Range<u32>; 2]> {
        self.ends
            .as_chunks()
            .0
            .iter()
            .scan(0, |start, [name, text]| {
                Some([std::mem::replace(start, *text)..*name, *name..*text])
            })
    }
}

/// The dictionary for a block of this size.
fn sample(size: usize, candidate: &[u8]) -> &'static [u8] {
    if (4 << 10..BLOCK_BYTES).contains(&size) {
        SAMPLE.get_or_init(|| candidate.into())
    } else {
        &[]
    }
}

fn slice(plain: &str, range: &Range<u32>) -> String {
    plain[range.start as usize..range.end as usize].into()
}
