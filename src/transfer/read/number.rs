//! Counts as spreadsheets write them.
//!
//! A count is whole, so `1.234` and `1,234` can only mean one number and need no option.

const GROUP_MARKS: [char; 9] = [',', '.', ' ', '\'', '’', '_', '\u{a0}', '\u{202f}', '\u{2009}'];

pub fn count(text: &str) -> Option<i64> {
    if let Ok(plain) = text.parse::<i64>() {
        return (plain >= 0).then_some(plain);
    }
    let text: String = text.chars().map(ascii_digit).collect();
    if text.contains(['e', 'E']) {
        let number: f64 = text.replace(',', ".").parse().ok()?;
        return number.to_string().parse().ok().filter(|number| *number >= 0);
    }
    grouped(&text).or_else(|| {
        let (whole, fraction) = text.rsplit_once(['.', ','])?;
        fraction.bytes().all(|digit| digit == b'0').then(|| grouped(whole))?
    })
}

/// Groups of three, or of two before the last as in India, with one kind of mark between them.
fn grouped(text: &str) -> Option<i64> {
    let mark = text.chars().find(|c| GROUP_MARKS.contains(c)).unwrap_or(',');
    let groups: Vec<_> = text.split(mark).collect();
    let fits = match groups[..] {
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let digits = groups.concat();
    (fits && digits.bytes().all(|digit| digit.is_ascii_digit())).then(|| digits.parse().ok())?
}

/// Full-width, Arabic, Persian and Devanagari digits as ASCII ones.
pub fn ascii_digit(c: char) -> char {
    let value = |zero: char| char::from_digit(u32::from(c).checked_sub(zero.into())?, 10);
    ['０', '٠', '۰', '०'].into_iter().find_map(value).unwrap_or(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_count_is_the_same_number() {
        let spellings = [
            "123456",
            "123,456",
            "123.456",
            "123 456",
            "123\u{202f}456",
            "123'456",
            "1,23,456",
            "123,456.00",
            "123.456,0",
            "123456.0",
            "1.23456E+05",
            "１２３４５６",
        ];
        for text in spellings {
            assert_eq!(count(text), Some(123_456), "{text}");
        }
        assert_eq!(count("0.000"), Some(0));
    }

    #[test]
    fn what_is_no_whole_count_is_not_guessed_at() {
        for text in ["-3", "1.5", "12,34", "0.125", "1.2k", "about 12", "NaN", "1e-1", "1e40", "."]
        {
            assert_eq!(count(text), None, "{text}");
        }
    }
}
