//! Each scene sets a crowd on a node, and checks what the crowd itself is told.

mod bystander;
pub mod connections;
mod crowd;
pub mod memory;
pub mod programs;
pub mod queues;
pub mod stage;

/// Calls the macro `$use` with the function and the title of every scene.
macro_rules! with_all_scenes {
    ($use:ident) => {
        $use! {
            memory::logins_leave_no_memory_behind: "20 logins in a row",
            memory::forms_of_countless_fields_are_refused: "200 connections post `a&a&…`",
            memory::batches_of_countless_items_are_refused: "8 connections post 8 MiB of `[1,1,…]`",
            memory::an_upload_of_endless_clicks_is_refused: "Uploads with 195,000 click entries",
            memory::long_histories_are_exported_in_parts: "Exports of links with 250 long targets",
            connections::unread_answers_are_bounded_and_cut_off: "30 exports and 30 lists, unread",
            connections::unread_pipelines_are_bounded: "60 connections pipeline long redirects",
            connections::stalled_uploads_hold_up_no_other: "3 stalled uploads",
            connections::idle_connections_make_room: "1,100 idle connections, 1,024 descriptors",
            queues::a_capped_links_crowd_is_counted_exactly: "2,500 connections on a capped link",
            queues::a_password_links_crowd_gets_in: "160 connections, then 1,000 visitors, with a link's password",
            queues::one_users_logins_leave_room_for_others: "160 connections log in",
            queues::one_users_searches_leave_room_for_others: "30 connections search 1,000 long links",
            queues::a_crowds_qr_codes_leave_room_for_others: "1,500 connections draw QR codes",
            queues::a_shared_reports_crowd_leaves_room_for_others: "500 connections read a shared report and ask for unknown keys",
            queues::one_users_writes_leave_room_for_others: "500 connections create and edit",
            programs::keyed_calls_and_feed_readers_leave_room_for_others: "300 connections make keyed calls and read a feed of long links",
            programs::busy_webhooks_leave_room_for_others: "20 webhooks get 10 connections' long links",
            queues::heavy_creates_leave_room_for_others: "10 connections create long links with 50 aliases",
            queues::the_largest_bulk_edits_leave_room_for_others: "Bulk edits of 1,000 long links, and of 60,000 keys",
            queues::bulk_edits_leave_others_links_cached: "Bulk edits of 200 links with 50 aliases",
        }
    };
}

pub(crate) use with_all_scenes;
