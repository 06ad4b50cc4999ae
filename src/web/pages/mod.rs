//! The server-rendered pages. Each works without JavaScript, and a template's struct stands
//! beside its handler.

mod account;
mod activity;
mod admin;
pub mod error;
mod forms;
pub mod frame;
mod home;
mod link_form;
mod link_view;
mod links;
mod made;
mod owner_menu;
mod report;
mod rules;
mod select_option;
mod settings;
mod settings_pages;
mod shares;
mod stats;
mod teams;
mod tools;
mod transfer;
mod webhooks;

use actix_web::middleware::from_fn;
use actix_web::web::{self, ServiceConfig};

use super::extract::session;

pub fn routes(config: &mut ServiceConfig) {
    config.service(home::show_root).service(home::shorten).service(tools::manifest).service(
        web::scope("/-")
            .wrap(from_fn(forms::receive))
            .wrap(from_fn(session::identify))
            .service(home::show_form)
            .service((account::setup::show_setup, account::setup::set_up))
            .service((account::login::show_login, account::login::log_in, account::login::log_out))
            .service((account::sign_on::begin_sign_on, account::sign_on::finish_sign_on))
            .service((account::ways::show_account, account::ways::change_account))
            .service((account::tokens::list_tokens, account::tokens::change_tokens))
            .service((links::list::list_links, links::bulk::edit_links))
            .service((links::detail::show_link, links::detail::change_link))
            .service((links::qr::show_qr, links::qr::count_scans_apart))
            .service((rules::show_rules, rules::change_rules))
            .service((links::tags::list_tags, links::tags::rename_tag))
            .service((stats::link_stats, stats::overview, stats::shared::show_shared))
            .service((shares::list_shares, shares::change_shares))
            .service((settings::show_settings, tools::show_tools))
            .service((webhooks::list::list_webhooks, webhooks::list::change_webhooks))
            .service((webhooks::deliveries::show_webhook, webhooks::deliveries::change_webhook))
            .service((teams::list::list_teams, teams::list::add_team))
            .service((teams::members::show_team, teams::members::change_team))
            .service(activity::show_activity)
            .service((report::show_report_form, report::send_report))
            .service((transfer::import::show_import, transfer::import::submit_import))
            .service((transfer::history::show_record, transfer::history::undo_import))
            .service(transfer::export::show_export)
            .service((admin::site::show_site, admin::site::change_site))
            .service((admin::users::list_users, admin::users::change_users))
            .service((admin::user_links::show_user_links, admin::user_links::change_user_links))
            .service((admin::reports::list_reports, admin::reports::deal_with_report))
            .service((admin::misses::list_misses, admin::misses::deal_with_miss))
            .service((admin::domains::list_domains, admin::domains::change_domains))
            .service((admin::blocks::list_blocks, admin::blocks::change_blocks)),
    );
}
