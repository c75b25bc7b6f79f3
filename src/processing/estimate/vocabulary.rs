//! Byte-pair merging against the tables that `build.rs` wrote.

use super::layout::{EMPTY_SLOT, RANK_MASK, place};

/// Merging is quadratic, so a longer piece is charged the most that it could cost.
const LONGEST_MERGED_PIECE: usize = 512;

macro_rules! vocabulary {
    ($name:literal) => {
        Vocabulary {
            tokens: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".tokens")),
            starts: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".starts")).as_chunks().0,
            slots: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".slots")).as_chunks().0,
        }
    };
}

pub static CL100K: Vocabulary = vocabulary!("cl100k");
pub static O200K: Vocabulary = vocabulary!("o200k");

pub struct Vocabulary {
    tokens: &'static [u8],
    starts: &'static [[u8; 4]],
    slots: &'static [[u8; 4]],
}

impl Vocabulary {
    pub fn count(&self, piece: &[u8]) -> usize {
        if piece.len() == 1 || piece.len() > LONGEST_MERGED_PIECE {
            return piece.len();
        }
        if self.rank(piece).is_some() {
            return 1;
        }
        let mut edges: Vec<usize> = (0..=piece.len()).collect();
        let mut pair_ranks: Vec<_> = piece.windows(2).map(|pair| self.rank(pair)).collect();
        while let Some((_, pair)) =
            pair_ranks.iter().enumerate().filter_map(|(pair, rank)| Some(((*rank)?, pair))).min()
        {
            edges.remove(pair + 1);
            pair_ranks.remove(pair);
            for changed in pair.saturating_sub(1)..pair_ranks.len().min(pair + 1) {
                pair_ranks[changed] = self.rank(&piece[edges[changed]..edges[changed + 2]]);
            }
        }
        edges.len() - 1
    }

    fn rank(&self, token: &[u8]) -> Option<u32> {
        let (first, tag) = place(token, self.slots.len());
        self.slots[first..]
            .iter()
            .chain(self.slots)
            .map(|slot| u32::from_le_bytes(*slot))
            .take_while(|&slot| slot != EMPTY_SLOT)
            .filter(|slot| slot & !RANK_MASK == tag)
            .map(|slot| slot & RANK_MASK)
            .find(|&rank| self.token(rank) == token)
    }

    fn token(&self, rank: u32) -> &[u8] {
        let start = |rank: u32| u32::from_le_bytes(self.starts[rank as usize]) as usize;
        &self.tokens[start(rank)..start(rank + 1)]
    }
}
