//! A folder's files, compressed together. That is what lets the output of 10,000 parents stay in memory.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Contents, File};
use crate::layout::INDEX;

/// Reading one file unpacks its whole block, so a large folder has several.
const BLOCK_BYTES: usize = 32 << 10;
/// A smaller block would make a poor dictionary for the others.
const LEAST_BYTES_FOR_DICTIONARY: usize = 4 << 10;

/// Packs the folders of one copy of the output.
#[derive(Default)]
pub struct Packer {
    /// The first block of some size. Parents of one kind are much alike, so the others can refer to it. Which one it
    /// is changes nothing but their size.
    dictionary: OnceLock<Arc<[u8]>>,
}

/// A folder's files in order, and then any kustomization. A clone shares them.
#[derive(Clone, Default)]
pub struct Packed(Arc<[Arc<Block>]>);

/// The text of one of them.
#[derive(Clone)]
pub struct PackedText {
    block: Arc<Block>,
    ends: Ends,
}

/// Some of them that are unpacked together. There are few, however large the folder is.
#[derive(Clone)]
pub struct PackedFiles(Arc<Block>);

struct Block {
    compressed: Box<[u8]>,
    dictionary: Option<Arc<[u8]>>,
    files: Box<[Ends]>,
}

/// Where a file's name and its text end in a block. Each starts where the one before it ends.
#[derive(Clone, Copy)]
struct Ends {
    name: u32,
    text: u32,
}

impl Ends {
    fn name_range(self, start: usize) -> Range<usize> {
        start..self.name as usize
    }

    fn text_range(self) -> Range<usize> {
        self.name as usize..self.text as usize
    }
}

/// Each name with its text, in the order in which they are packed.
fn entries(contents: &Contents) -> impl Iterator<Item = (&str, &str)> {
    let files = contents
        .files
        .iter()
        .map(|file| (file.name.as_str(), &*file.text));
    files.chain(contents.index.as_deref().map(|text| (INDEX, text)))
}

impl Packer {
    /// For a single folder, which has nothing to share a dictionary with.
    pub fn without_dictionary() -> Packer {
        Packer {
            dictionary: OnceLock::from(Arc::default()),
        }
    }

    pub fn pack(&self, contents: &Contents) -> Packed {
        let mut blocks = Vec::new();
        let mut plain = String::with_capacity(BLOCK_BYTES / 4);
        let mut ends = Vec::new();
        for (name, text) in entries(contents) {
            plain.push_str(name);
            let name_end = plain.len();
            plain.push_str(text);
            ends.push(Ends {
                name: name_end as u32,
                text: plain.len() as u32,
            });
            if plain.len() >= BLOCK_BYTES {
                blocks.push(self.block(&plain, &ends));
                plain.clear();
                ends.clear();
            }
        }
        if !ends.is_empty() {
            blocks.push(self.block(&plain, &ends));
        }
        Packed(blocks.into())
    }

    pub fn pack_text(&self, text: &str) -> PackedText {
        let ends = Ends {
            name: 0,
            text: text.len() as u32,
        };
        PackedText {
            block: self.block(text, &[ends]),
            ends,
        }
    }

    /// Shares another copy of the folder if one has the same contents, as most do.
    pub fn pack_or_share<'a>(
        &self,
        contents: &Contents,
        others: impl IntoIterator<Item = &'a Packed>,
    ) -> Packed {
        for other in others {
            if other.holds(contents) {
                return other.clone();
            }
        }
        self.pack(contents)
    }

    fn block(&self, plain: &str, files: &[Ends]) -> Arc<Block> {
        let mut dictionary = None;
        if (LEAST_BYTES_FOR_DICTIONARY..BLOCK_BYTES).contains(&plain.len()) {
            dictionary = Some(
                self.dictionary
                    .get_or_init(|| plain.as_bytes().into())
                    .clone(),
            );
        }
        let compressed = lz4_flex::block::compress_with_dict(
            plain.as_bytes(),
            dictionary.as_deref().unwrap_or_default(),
        );
        Arc::new(Block {
            // A copy has the exact size. The original has room for the worst case.
            compressed: compressed[..].into(),
            dictionary,
            files: files.into(),
        })
    }
}

impl Packed {
    /// True means equal contents. False means nothing.
    pub fn is_shared_with(&self, other: &Packed) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn compressed_bytes(&self) -> usize {
        self.0.iter().map(|block| block.compressed.len()).sum()
    }

    pub fn unpack(&self) -> Contents {
        let mut contents = Contents::default();
        for block in self.0.iter() {
            let plain = block.unpack();
            for (name, text) in block.files_in(&plain) {
                if name == INDEX {
                    contents.index = Some(text.into());
                } else {
                    contents.files.push(File {
                        name: name.into(),
                        text: text.into(),
                    });
                }
            }
        }
        contents
    }

    /// One for each file, by position.
    pub fn texts(&self) -> Vec<PackedText> {
        let mut texts = Vec::new();
        for block in self.0.iter() {
            for ends in &block.files {
                texts.push(PackedText {
                    block: block.clone(),
                    ends: *ends,
                });
            }
        }
        texts
    }

    pub fn parts(&self) -> impl Iterator<Item = PackedFiles> {
        self.0.iter().cloned().map(PackedFiles)
    }

    fn holds(&self, contents: &Contents) -> bool {
        let mut wanted = entries(contents);
        for block in self.0.iter() {
            let plain = block.unpack();
            if !block
                .files_in(&plain)
                .all(|file| wanted.next() == Some(file))
            {
                return false;
            }
        }
        wanted.next().is_none()
    }
}

impl PackedFiles {
    /// Calls `found` with each file's name and text.
    pub fn read(&self, found: &mut dyn FnMut(&str, &str)) {
        let plain = self.0.unpack();
        for (name, text) in self.0.files_in(&plain) {
            found(name, text);
        }
    }
}

impl PackedText {
    /// Those of its whole block.
    pub fn compressed_bytes(&self) -> usize {
        self.block.compressed.len()
    }

    pub fn unpack(&self) -> String {
        let plain = self.block.unpack();
        plain[self.ends.text_range()].into()
    }
}

impl Block {
    fn unpack(&self) -> String {
        let size = self.files.last().map_or(0, |ends| ends.text as usize);
        let dictionary = self.dictionary.as_deref().unwrap_or_default();
        let bytes = lz4_flex::block::decompress_with_dict(&self.compressed, size, dictionary);
        String::from_utf8(bytes.expect("what was packed unpacks")).expect("only text is packed")
    }

    /// Each name with its text.
    fn files_in<'a>(&'a self, plain: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let mut start = 0;
        self.files.iter().map(move |ends| {
            let name = &plain[ends.name_range(start)];
            let text = &plain[ends.text_range()];
            start = ends.text_range().end;
            (name, text)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Sizes on both sides of a block's, and of the least that gets a dictionary.
    fn any_contents() -> impl Strategy<Value = Contents> {
        let text = ("[a-cé\n]{0,9}", 0..2000usize).prop_map(|(part, times)| part.repeat(times));
        let files = proptest::collection::btree_map("[a-c]{1,2}", text, 0..6);
        (files, proptest::option::of("[a-c]{0,3}")).prop_map(|(files, index)| Contents {
            files: files
                .into_iter()
                .map(|(name, text)| File {
                    name,
                    text: text.into(),
                })
                .collect(),
            index: index.map(Into::into),
        })
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn what_is_packed_comes_back_and_only_equal_contents_are_shared(one in any_contents(), other in any_contents()) {
            let packer = Packer::default();
            let packed = packer.pack(&one);
            prop_assert_eq!(&packed.unpack(), &one);
            for (file, text) in one.files.iter().zip(packed.texts()) {
                prop_assert_eq!(text.unpack(), &*file.text);
            }
            prop_assert!(packer.pack_or_share(&one, [&packed]).is_shared_with(&packed));

            let without_index = Contents { index: None, ..one.clone() };
            let with_index = Contents { index: Some("new".into()), ..one.clone() };
            for contents in [other, without_index, with_index] {
                prop_assert_eq!(packer.pack_or_share(&contents, [&packed]).unpack(), contents);
            }
        }
    }
}
