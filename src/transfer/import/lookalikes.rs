//! Free keys that lead to someone's link all the same: `promo.`, `PROMO` and `promo+` for `promo`.
//!
//! A custom key cannot be spelt so, but an imported one can, and would take those visitors over.

use foldhash::HashSet;

use crate::error::Result;
use crate::link::route::{Address, Lookup};
use crate::link::user::UserId;
use crate::store::Store;

const LOOKUP: usize = 256;

/// Those of `addresses` whose visitors now get to a link that is not `owner`'s.
pub async fn of_others(
    store: &Store,
    owner: UserId,
    addresses: &[Address],
) -> Result<HashSet<Address>> {
    let spellings = addresses.iter().flat_map(|address| {
        let previewed = address.key.strip_suffix('+').map(|key| Address::new(address.domain, key));
        [Some(address.clone()), previewed].into_iter().flatten().map(move |asked| (address, asked))
    });
    let mut open: Vec<_> = spellings.collect();
    let mut taken = HashSet::default();
    // A key that was meant exists, so there are two rounds at most.
    while !open.is_empty() {
        for some in std::mem::take(&mut open).chunks(LOOKUP) {
            let found =
                store.look_up(some.iter().map(|(_, asked)| asked.clone()).collect()).await?;
            for (&(address, _), found) in some.iter().zip(found) {
                match found {
                    Lookup::Exact(route) if route.owner != owner => {
                        taken.insert(address.clone());
                    }
                    Lookup::Meant(meant) => open.push((address, meant)),
                    Lookup::Exact(_) | Lookup::Missing => {}
                }
            }
        }
    }
    Ok(taken)
}
