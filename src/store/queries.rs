//! Every query, as a method of `Store`, with the transaction that it runs in.
//!
//! Each is documented where it is written, in `sql/`.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;

use super::dispatch::{boxed, on_postgres, on_sqlite, unboxed};
use super::records::*;
use super::transaction::Mode;
use super::{Backend, Store, postgres, sqlite};
use crate::access::{EditableId, Editor, Scope};
use crate::error::{Error, Result};
use crate::model::abuse::{AnonymousMaker, ReportedLink};
use crate::model::account::{Identity, User, UserDraft, UserId};
use crate::model::brand::Brand;
use crate::model::clicks::parcel::Backlog;
use crate::model::clicks::report::{ClickReport, ClickedLink, TopLinks};
use crate::model::credential::{Credential, CredentialDraft, CredentialKind};
use crate::model::event::{Author, Event, EventId, StoredEvent};
use crate::model::feed::cursor::Start;
use crate::model::id::{Counters, SegmentTag};
use crate::model::import::{ImportId, ImportRecord};
use crate::model::link::address::Address;
use crate::model::link::cached::Lookup;
use crate::model::link::claim::Claim;
use crate::model::link::draft::NewLink;
use crate::model::link::edit::Edit;
use crate::model::link::key::Key;
use crate::model::link::lookalike::HeldKeys;
use crate::model::link::path_claims::PathClaims;
use crate::model::link::target::Target;
use crate::model::link::{Link, LinkId, Ownership};
use crate::model::listing::{Filter, Listing, Ranking};
use crate::model::miss::Miss;
use crate::model::owner::{Owner, OwnerId, Pseudonym};
use crate::model::principal::Principal;
use crate::model::repeat::{CallIds, ReceiptId};
use crate::model::share::{Share, ShareDraft, ShareId, ShareSubject};
use crate::model::site::{DomainId, DomainSettings, Site};
use crate::model::team::{Member, Team, TeamRole};
use crate::model::webhook::{
    Delivery, DeliveryAttempt, DeliveryId, DeliveryState, Webhook, WebhookDraft, WebhookId,
};

macro_rules! queries {
    ($($mode:ident $module:ident::$name:ident($($arg:ident: $type:ty),*) -> $out:ty;)*) => {
        impl Store {$(
            pub fn $name(&self, $($arg: $type),*) -> impl Future<Output = Result<$out>> {
                let guard = &self.0.guard;
                unboxed(match &self.0.backend {
                    Backend::Sqlite(db) => on_sqlite(db, guard, Mode::$mode, Box::new(move |conn| {
                        sqlite::finish(boxed::<$out, _>(sqlite::sql::$module::$name(conn, $($arg),*)))
                    })),
                    // A deadlock is retried, so each try gets its own arguments.
                    Backend::Postgres(db) => on_postgres(db, guard, Mode::$mode, Box::new(move |conn| {
                        Box::pin(boxed::<$out, _>(postgres::sql::$module::$name(conn, $(Clone::clone(&$arg)),*)))
                    })),
                })
            }
        )*}
    };
}

queries! {
    Read install::find_install() -> Option<Install>;
    Write install::ensure_install(fresh: Install) -> Install;
    Write install::adopt_key_secret(secret: String) -> bool;
    Write install::mark_restored(install_id: String, now: Timestamp) -> ();
    Write install::try_write() -> ();
    Poll poll::changes_since(known: Option<LogPosition>) -> ChangesSince;

    Read lookup::look_up(addresses: Arc<[Address]>) -> Vec<Lookup>;
    Write insert::insert_links(links: Arc<[NewLink]>) -> Vec<Inserted>;
    Read claims::held_keys_like(wanted: Arc<[Claim]>) -> HeldKeys;
    Report path_claims::path_refusals(wanted: Arc<[PathClaims]>) -> HashMap<LinkId, Error>;
    Report similar::keys_to_compare(owners: Vec<OwnerId>, asked: Address) -> Vec<Key>;
    Read skeletons::keys_lacking_skeleton() -> Vec<Address>;
    Bulk skeletons::fill_skeletons(addresses: Arc<[Address]>) -> ();
    Read links::has_links() -> bool;
    Read links::last_link() -> LinkId;
    Read links::imported_histories(ids: Vec<LinkId>) -> Vec<(LinkId, i64)>;
    Snapshot links::link_by_id(id: LinkId) -> Option<Link>;
    Snapshot links::link_by_key(address: Address) -> Option<Link>;
    Snapshot links::links_by_hashes(hashes: Arc<[String]>) -> Vec<Link>;
    Snapshot links::links_by_row_hashes(hashes: Arc<[String]>) -> Vec<Link>;
    Read links::holders_of(addresses: Arc<[Address]>) -> Vec<(Address, LinkId)>;
    Read external_ids::holders_of_external_ids(wanted: Vec<OwnedExternalId>) -> HashMap<OwnedExternalId, LinkId>;
    Read links::ownerships(ids: Vec<LinkId>) -> Vec<Ownership>;
    Report stretch::read_stretch(ids: Vec<LinkId>) -> Stretch;
    Read past::history(id: LinkId, from: Option<i64>) -> HistoryPart;
    Read past::had_target(id: LinkId, target: Target) -> bool;
    Report past::click_history(id: LinkId, from: Option<i64>) -> ClicksPart;
    Write edit::edit_link(link: EditableId, edit: Edit, editor: Editor) -> Option<Link>;
    Bulk edit::edit_links(links: Vec<EditableId>, edit: Edit, editor: Editor, part_of: Option<BulkSelection>) -> usize;
    Read caps::clicks_used(ids: Vec<LinkId>) -> Vec<i64>;
    Write caps::use_clicks(visits: Arc<[CappedVisit]>) -> Vec<ClickUse>;
    Report listing::list_links(scope: Scope, listing: Listing) -> Page;
    Report listing::ranked_links(scope: Scope, by: Ranking, start: u32, limit: u32) -> Vec<Link>;
    Report link_count::count_links(scope: Scope, filter: Filter, most: Option<usize>) -> usize;
    Report tags::tags(scope: Scope) -> Vec<String>;
    Report tags::counted_tags(scope: Scope) -> Vec<(String, i64)>;
    Bulk words::index_words() -> bool;
    Read words::merge_new_words() -> ();
    Read words::links_lacking_loose_words() -> Vec<LinkId>;
    Bulk words::fill_loose_words(ids: Vec<LinkId>) -> ();
    Report archive::links_after(after: Option<LinkId>, scope: Scope, with_past: bool) -> Vec<ExportedLink>;

    Report archive::has_newer_links(scope: Scope) -> bool;
    Bulk imports::begin_import(user: UserId, owner: OwnerId, file_name: String, author: Author) -> ImportId;
    Bulk imports::import_links(id: ImportId, links: Arc<[NewLink]>, author: Author) -> Vec<Inserted>;
    Lengthy imports::import_long_histories(id: ImportId, links: Arc<[NewLink]>, author: Author) -> Vec<Inserted>;
    Bulk imports::keep_row_hashes(hashes: Arc<[String]>) -> ();
    Bulk imports::finish_import(id: ImportId, present: i64, refused: i64, author: Author) -> ();
    Read imports::import_by_id(id: ImportId) -> Option<ImportRecord>;
    Read imports::list_imports(scope: Scope, before: Option<ImportId>, limit: u16) -> Vec<ImportRecord>;
    Bulk undo::begin_undo(id: ImportId, author: Author) -> ();
    Bulk undo::undo_step(id: ImportId, author: Author) -> ImportRecord;

    Counter ids::take_lease(request: LeaseRequest) -> Option<GrantedLease>;
    Counter ids::extend_lease(lease: Lease) -> bool;
    Counter ids::release_lease(lease: Lease) -> bool;
    Counter ids::take_segment(tag: String, at_least: i64) -> Range<i64>;
    Write ids::set_segment(tag: String, step: Option<i64>, about: Option<String>) -> SegmentTag;
    Counter ids::take_daily_block(day: i64, size: i64) -> (i64, Range<i64>);
    Snapshot ids::counters() -> Counters;
    Write ids::raise_counters(counters: Counters) -> ();

    Read users::users() -> Vec<User>;
    Read users::has_users() -> bool;
    Read users::has_admin() -> bool;
    Read users::user_by_name(name: String) -> Option<User>;
    Read users::user_by_id(id: UserId) -> User;
    Write users::add_user(draft: UserDraft, only_first: bool, author: Author) -> User;
    Write users::change_user(id: UserId, change: UserChange, author: Author) -> ();
    Read principals::authenticate(kind: CredentialKind, hash: String) -> Option<Principal>;
    Read principals::principal(user: User) -> Principal;
    Read credentials::credentials(user: UserId, kind: CredentialKind) -> Vec<Credential>;
    Write credentials::add_credential(user: UserId, kind: CredentialKind, draft: CredentialDraft, event: Option<Event>) -> ();
    Write credentials::add_token(user: UserId, draft: CredentialDraft, author: Author) -> ();
    Write credentials::revoke(user: UserId, kind: CredentialKind, id: i64, author: Author) -> bool;
    Bulk credentials::mark_used(ids: Vec<i64>) -> ();
    Read identities::identities(user: UserId) -> Vec<Identity>;
    Write identities::sign_in(identity: Identity, name: String, admin: Option<bool>) -> SignedIn;
    Read identities::users_of_issuer(issuer: String) -> Vec<UserId>;
    Write identities::shut_out(identity: Identity, admin: Option<bool>) -> ();
    Write identities::link_identity(user: UserId, identity: Identity, author: Author) -> ();
    Write identities::add_identity(user: UserId, identity: Identity, author: Author) -> ();
    Write identities::unlink_identities(user: UserId, author: Author) -> bool;

    Read owners::all_owners() -> Vec<Owner>;
    Read owners::owners_by_ids(ids: Vec<OwnerId>) -> Vec<Owner>;
    Read owners::team_by_name(name: String) -> Option<Owner>;
    Read teams::teams() -> Vec<Team>;
    Read teams::members(team: OwnerId) -> Vec<Member>;
    Write teams::add_team(name: String, created_at: Timestamp, first_owner: Option<UserId>, author: Author) -> Owner;
    Bulk teams::remove_team(team: Owner, author: Author) -> ();
    Write teams::change_member(change: MemberChange, author: Author) -> Option<TeamRole>;

    Report events::list_events(trail: Trail, before: Option<EventId>, limit: u16) -> Vec<StoredEvent>;
    Report expiry::expired(what: Expired) -> Vec<i64>;
    Bulk expiry::forget(what: Expired, ids: Vec<i64>) -> ();
    Write abuse::add_report(link: LinkId, reporter: Pseudonym, reason: String, target: String) -> ();
    Read abuse::count_reported_links() -> i64;
    Report abuse::reported_links(limit: u16) -> Vec<ReportedLink>;
    Write abuse::dismiss_reports(link: LinkId, through: i64, author: Author) -> usize;
    Report abuse::anonymous_makers(limit: u16) -> Vec<AnonymousMaker>;

    Snapshot site::site() -> Site;
    Write site::set_anonymous(allowed: bool, author: Author) -> ();
    Write domains::add_domain(settings: DomainSettings, author: Author) -> ();
    Write domains::update_domain(id: DomainId, settings: DomainSettings, author: Author) -> ();
    Write domains::remove_domain(id: DomainId, author: Author) -> ();
    Write domains::reserve_domain(id: DomainId, teams: Vec<OwnerId>, author: Author) -> ();
    Read site::blocks() -> Vec<(String, Timestamp)>;
    Write site::set_block(host: String, blocked: bool, author: Author) -> bool;
    Write site::set_brand(brand: Brand, author: Author) -> ();

    Write receipts::claim_receipt(id: ReceiptId) -> Receipt;
    Read receipts::find_receipt(id: ReceiptId) -> Receipt;
    Write receipts::close_receipt(id: ReceiptId, answer: Option<Vec<u8>>) -> ();
    Write receipts::drop_receipt(id: ReceiptId) -> ();
    Read keyed_calls::find_call(call: CallIds) -> CallReceipt;
    Write keyed_calls::claim_call(call: CallIds) -> bool;
    Write keyed_calls::answer_call(call: CallIds, answer: Vec<u8>) -> CallReceipt;
    Write keyed_calls::drop_call(call: CallIds) -> ();
    Read keyed_calls::link_of_receipt(id: ReceiptId) -> Option<LinkId>;

    Bulk parcels::append_clicks(batch: Arc<ClickBatch>) -> ();
    Read parcels::has_backlog(backlog: Backlog) -> bool;
    Bulk merge::merge_backlog(backlog: Backlog, shard: i64) -> Option<i64>;
    Read credits::has_click_moves() -> bool;
    Bulk moves::move_clicks(only: Option<Vec<LinkId>>) -> bool;
    Bulk erase::erase_clicks(link: EditableId, editor: Editor, event: Option<Event>) -> bool;
    Bulk erase::take_out_of_link(id: LinkId, until: i64) -> bool;
    Report reports::report(query: ClickQuery) -> ClickReport;
    Report reports::click_total(query: ClickQuery) -> i64;
    Report reports::first_quarter(selection: Selection, from: i64) -> Option<i64>;
    Report reports::link_totals(scope: Scope) -> (i64, i64);
    Report top_links::top_links(query: ClickQuery, most: usize) -> TopLinks;
    Report link_clicks::clicked_links(query: ClickQuery, after: LinkId) -> (Vec<ClickedLink>, Option<LinkId>);

    Write shares::add_share(draft: ShareDraft, event: Event) -> Share;
    Snapshot shares::list_shares(scope: Scope, subject: Option<ShareSubject>) -> Vec<Share>;
    Read shares::share_by_id(id: ShareId) -> Option<Share>;
    Read shares::share_by_secret(secret: String) -> Option<Share>;
    Write shares::end_share(id: ShareId, event: Event) -> ();

    Read feed::feed_mark() -> FeedMark;
    Report feed::read_feed(scope: Scope, start: Start, through: EventId, limit: u16) -> FeedPage;
    Read digests::has_click_feed(scope: Scope) -> bool;
    Write digests::set_click_feed(scope: Scope, is_on: bool) -> ();
    Read digests::owners_with_unreported_clicks() -> Vec<OwnerId>;
    Bulk digests::write_digests(owners: Vec<OwnerId>, most: usize) -> ();

    Read webhooks::list_webhooks(scope: Scope) -> Vec<Webhook>;
    Read webhooks::webhook_by_id(id: WebhookId) -> Option<Webhook>;
    Write webhooks::add_webhook(draft: WebhookDraft, author: Author) -> Webhook;
    Write webhooks::remove_webhook(webhook: Webhook, author: Author) -> ();
    Bulk sending::lease_sending(sender: String, time: Duration) -> bool;
    Read sending::webhook_work(sender: String) -> Vec<WebhookWork>;
    Bulk sending::queue_deliveries(id: WebhookId, through: EventId) -> ();
    Bulk sending::record_attempts(id: WebhookId, attempts: Vec<DeliveryAttempt>) -> ();
    Snapshot deliveries::due_deliveries(id: WebhookId, scope: Scope, limit: u16) -> Vec<DeliveryWithEvent>;
    Report deliveries::list_deliveries(id: WebhookId, scope: Scope, state: Option<DeliveryState>, before: Option<DeliveryId>, limit: u16) -> (Vec<DeliveryWithEvent>, bool);
    Report deliveries::count_deliveries(ids: Vec<WebhookId>) -> Vec<(WebhookId, DeliveryState, i64)>;
    Read deliveries::delivery_by_id(id: DeliveryId) -> Option<Delivery>;
    Write deliveries::queue_test(id: WebhookId) -> Delivery;
    Write deliveries::redeliver(webhook: WebhookId, id: DeliveryId) -> Delivery;
    Write deliveries::redeliver_all(id: WebhookId) -> usize;

    Bulk misses::add_misses(visits: Arc<[(Address, i64)]>) -> ();
    Report misses::list_misses(limit: u16) -> Vec<Miss>;
    Write misses::dismiss_miss(address: Address) -> ();
}
