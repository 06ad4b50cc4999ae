//! From an ID to its key: base62, and by default a keyed permutation of the digits, so that one
//! key tells nothing of its neighbours. Different IDs always give different keys.

use aes::Aes256;
use fpe::ff1::{FF1, NumeralString, Operations};
use sha2::{Digest, Sha256};
use strum::{EnumString, VariantNames};

use crate::error::{Error, Result};

const RADIX: u32 = 62;

#[derive(Debug, Clone, Copy, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum KeyOrder {
    Scrambled,
    Plain,
}

pub struct KeyMaker {
    permutation: Option<FF1<Aes256>>,
    min_length: usize,
}

impl KeyMaker {
    pub fn new(order: KeyOrder, min_length: u8, secret: &str) -> Result<Self> {
        let permutation = FF1::new(&Sha256::digest(secret), RADIX).map_err(Error::internal)?;
        let permutation = (order == KeyOrder::Scrambled).then_some(permutation);
        Ok(Self { permutation, min_length: min_length.into() })
    }

    pub fn key(&self, id: i64) -> Result<String> {
        let value = u128::from(id.unsigned_abs());
        let plain = base62::encode_alternative(value);
        let Some(permutation) = &self.permutation else { return Ok(plain) };
        let length = plain.len().max(self.min_length);
        let digits =
            permutation.encrypt(&[], &Digits { value, length }).map_err(Error::internal)?;
        Ok(format!("{:0>length$}", base62::encode_alternative(digits.value)))
    }
}

/// Up to 11 digits as one machine number. The crate's own numeral string uses big integers, which
/// would make this the dearest step of a create.
struct Digits {
    value: u128,
    length: usize,
}

fn modulus(digits: usize) -> u128 {
    std::iter::repeat_n(u128::from(RADIX), digits).product()
}

/// For so few digits FF1 passes 12 bytes at most.
fn reduced(bytes: impl Iterator<Item = u8>, digits: usize) -> u128 {
    bytes.fold(0, |number, byte| number << 8 | u128::from(byte)) % modulus(digits)
}

impl NumeralString for Digits {
    type Ops = Self;

    fn is_valid(&self, radix: u32) -> bool {
        radix == RADIX && self.value < modulus(self.length)
    }

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn split(&self) -> (Self, Self) {
        let high = self.length / 2;
        let low = self.length - high;
        let modulus = modulus(low);
        (
            Self { value: self.value / modulus, length: high },
            Self { value: self.value % modulus, length: low },
        )
    }

    fn concat(high: Self, low: Self) -> Self {
        Self {
            value: high.value * modulus(low.length) + low.value,
            length: high.length + low.length,
        }
    }
}

impl Operations for Digits {
    type Bytes = Vec<u8>;

    fn numeral_count(&self) -> usize {
        self.length
    }

    fn to_be_bytes(&self, _radix: u32, bytes: usize) -> Vec<u8> {
        self.value.to_be_bytes()[16 - bytes..].to_vec()
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, length: usize) -> Self {
        Self { value: (self.value + reduced(other, length)) % modulus(length), length }
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, length: usize) -> Self {
        let modulus = modulus(length);
        Self { value: (self.value + modulus - reduced(other, length)) % modulus, length }
    }
}

#[cfg(test)]
mod tests {
    use fpe::ff1::FlexibleNumeralString;
    use proptest::prelude::*;

    use super::*;

    const ALPHABET: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    fn maker(order: KeyOrder, min_length: u8) -> KeyMaker {
        KeyMaker::new(order, min_length, "secret").unwrap()
    }

    fn digits(key: &str) -> Vec<u16> {
        key.chars().map(|c| u16::try_from(ALPHABET.find(c).unwrap()).unwrap()).collect()
    }

    fn any_id() -> impl Strategy<Value = i64> {
        (0..=i64::MAX, 0..63).prop_map(|(id, shift)| id >> shift)
    }

    #[test]
    fn neighbours_and_other_secrets_give_unrelated_keys() {
        let scrambled = maker(KeyOrder::Scrambled, 7);
        let starts: std::collections::HashSet<_> =
            (0..100).map(|id| scrambled.key(id).unwrap()[..3].to_owned()).collect();
        assert!(starts.len() > 95);
        let other = KeyMaker::new(KeyOrder::Scrambled, 7, "other").unwrap();
        assert_ne!(scrambled.key(1).unwrap(), other.key(1).unwrap());
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_plain_key_is_the_id_in_base62(id in any_id()) {
            let key = maker(KeyOrder::Plain, 7).key(id).unwrap();
            prop_assert_eq!(digits(&key).into_iter().fold(0, |sum, d| sum * 62 + i64::from(d)), id);
        }

        #[test]
        fn a_scrambled_key_is_standard_ff1_and_so_can_be_undone(id in any_id(), min in 4u8..=8) {
            let maker = maker(KeyOrder::Scrambled, min);
            let key = FlexibleNumeralString::from(digits(&maker.key(id).unwrap()));
            let undone: Vec<u16> = maker.permutation.unwrap().decrypt(&[], &key).unwrap().into();
            let plain = base62::encode_alternative(id.unsigned_abs());
            prop_assert_eq!(undone, digits(&format!("{plain:0>width$}", width = min.into())));
        }
    }
}
