//! The tables of `migrations/`, which have the same columns on both stores.

diesel::table! {
    install (id) {
        id -> BigInt,
        install_id -> Text,
        key_secret -> Text,
        anonymous -> Bool,
        last_change -> BigInt,
        restored_at -> BigInt,
    }
}

diesel::table! {
    changes (number) {
        number -> BigInt,
        subject -> Text,
        nonce -> BigInt,
    }
}

diesel::table! {
    users (id) {
        id -> BigInt,
        name -> Text,
        password_hash -> Text,
        admin -> Bool,
        disabled -> Bool,
        created_at -> BigInt,
    }
}

diesel::table! {
    credentials (id) {
        id -> BigInt,
        user_id -> BigInt,
        kind -> Text,
        hash -> Text,
        name -> Text,
        created_at -> BigInt,
        expires_at -> Nullable<BigInt>,
        scopes -> Nullable<Text>,
        team_id -> Nullable<BigInt>,
        last_used_at -> Nullable<BigInt>,
    }
}

diesel::table! {
    identities (issuer, subject) {
        issuer -> Text,
        subject -> Text,
        user_id -> BigInt,
    }
}

diesel::table! {
    teams (id) {
        id -> BigInt,
        name -> Text,
        created_at -> BigInt,
    }
}

diesel::table! {
    team_members (team_id, user_id) {
        team_id -> BigInt,
        user_id -> BigInt,
        role -> Text,
    }
}

diesel::table! {
    domain_teams (domain_id, team_id) {
        domain_id -> BigInt,
        team_id -> BigInt,
    }
}

diesel::table! {
    domains (id) {
        id -> BigInt,
        host -> Text,
        shares_keys -> Bool,
        root_url -> Nullable<Text>,
        not_found_url -> Nullable<Text>,
    }
}

diesel::table! {
    blocks (host) {
        host -> Text,
        created_at -> BigInt,
    }
}

diesel::table! {
    links (id) {
        id -> BigInt,
        owner_id -> BigInt,
        domain_id -> BigInt,
        key -> Text,
        url -> Text,
        url_hash -> Nullable<Text>,
        title -> Nullable<Text>,
        words -> Text,
        redirect_status -> BigInt,
        starts_at -> Nullable<BigInt>,
        expires_at -> Nullable<BigInt>,
        max_clicks -> Nullable<BigInt>,
        password_hash -> Nullable<Text>,
        forward_query -> Bool,
        disabled -> Bool,
        created_at -> BigInt,
        deleted_at -> Nullable<BigInt>,
        purged -> Bool,
        id_scheme -> Nullable<Text>,
        generated_id -> Nullable<BigInt>,
        clicks -> BigInt,
        bots -> BigInt,
        imported_clicks -> BigInt,
        uses -> BigInt,
        options -> Nullable<Text>,
        import_id -> Nullable<BigInt>,
        undone -> Bool,
        history_until -> Nullable<BigInt>,
        row_hash -> Nullable<Text>,
        loose_words -> Nullable<Text>,
        created_by -> Nullable<BigInt>,
        external_id -> Nullable<Text>,
    }
}

diesel::table! {
    /// A view of `links`.
    links_without_loose_words (id) {
        id -> BigInt,
    }
}

diesel::table! {
    receipts (id) {
        id -> Text,
        answer -> Nullable<Binary>,
        repeats_until -> BigInt,
        expires_at -> BigInt,
        request -> Nullable<Text>,
        link_id -> Nullable<BigInt>,
    }
}

diesel::table! {
    brand (id) {
        id -> BigInt,
        name -> Nullable<Text>,
        color -> Nullable<Text>,
        contact -> Nullable<Text>,
        logo -> Nullable<Binary>,
    }
}

diesel::table! {
    imports (id) {
        id -> BigInt,
        user_id -> BigInt,
        file_name -> Text,
        started_at -> BigInt,
        finished -> Bool,
        created -> BigInt,
        present -> BigInt,
        refused -> BigInt,
        has_ownerless -> Bool,
        has_others -> Bool,
        after_link -> BigInt,
        last_link -> BigInt,
        undone_at -> Nullable<BigInt>,
        removed -> BigInt,
        owner_id -> BigInt,
    }
}

diesel::table! {
    link_keys (domain_id, key) {
        domain_id -> BigInt,
        key -> Text,
        link_id -> BigInt,
        origin -> Text,
        folded -> Nullable<Text>,
        retired -> Bool,
        skeleton -> Nullable<Text>,
    }
}

diesel::table! {
    /// A view of `link_keys`.
    keys_without_skeleton (domain_id, key) {
        domain_id -> BigInt,
        key -> Text,
        link_id -> BigInt,
        origin -> Text,
        folded -> Nullable<Text>,
        retired -> Bool,
        skeleton -> Nullable<Text>,
    }
}

diesel::table! {
    link_tags (tag, link_id) {
        tag -> Text,
        link_id -> BigInt,
        owner_id -> BigInt,
    }
}

diesel::table! {
    link_history (id) {
        id -> BigInt,
        link_id -> BigInt,
        url -> Text,
        replaced_at -> BigInt,
    }
}

diesel::table! {
    worker_leases (layout, worker) {
        layout -> Text,
        worker -> BigInt,
        holder -> Text,
        expires_at -> BigInt,
        high_water -> BigInt,
    }
}

diesel::table! {
    segments (biz_tag) {
        biz_tag -> Text,
        max_id -> BigInt,
        step -> BigInt,
        description -> Text,
        update_time -> BigInt,
    }
}

diesel::table! {
    daily_counter (id) {
        id -> BigInt,
        day -> BigInt,
        reserved -> BigInt,
    }
}

diesel::table! {
    click_writers (writer) {
        writer -> Text,
        last_batch -> BigInt,
        written_at -> BigInt,
    }
}

diesel::table! {
    click_parcels (id) {
        id -> BigInt,
        backlog -> BigInt,
        shard -> BigInt,
        parcel -> Text,
    }
}

diesel::table! {
    click_counts (subject, span, start) {
        subject -> BigInt,
        span -> BigInt,
        start -> BigInt,
        clicks -> BigInt,
        counts -> Text,
    }
}

diesel::table! {
    click_moves (link_id, start) {
        link_id -> BigInt,
        start -> BigInt,
        owner_id -> BigInt,
    }
}

diesel::table! {
    moved_links (link_id) {
        link_id -> BigInt,
        owner_id -> BigInt,
        moved_at -> BigInt,
    }
}

diesel::table! {
    click_combinations (subject, start) {
        subject -> BigInt,
        start -> BigInt,
        routes -> Nullable<Binary>,
        combinations -> Binary,
    }
}

diesel::table! {
    shares (id) {
        id -> BigInt,
        secret -> Text,
        user_id -> BigInt,
        owner_id -> BigInt,
        link_id -> Nullable<BigInt>,
        tag -> Nullable<Text>,
        name -> Nullable<Text>,
        zone -> Text,
        created_at -> BigInt,
    }
}

diesel::table! {
    misses (domain_id, key) {
        domain_id -> BigInt,
        key -> Text,
        visits -> BigInt,
        visited_at -> BigInt,
    }
}

diesel::table! {
    events (id) {
        id -> BigInt,
        happened_at -> BigInt,
        kind -> Text,
        author -> Text,
        owner_id -> Nullable<BigInt>,
        former_owner_id -> Nullable<BigInt>,
        subject -> Text,
        link_id -> Nullable<BigInt>,
        shared_by -> Nullable<Text>,
        changes -> Nullable<Text>,
        feed_links -> Nullable<Text>,
        feed_count -> Nullable<BigInt>,
        feed_owner_id -> Nullable<BigInt>,
    }
}

diesel::table! {
    feed (id) {
        id -> BigInt,
        forgotten_through -> BigInt,
        sender -> Text,
        sender_until -> BigInt,
    }
}

diesel::table! {
    click_feeds (scope) {
        scope -> BigInt,
    }
}

diesel::table! {
    webhooks (id) {
        id -> BigInt,
        user_id -> BigInt,
        scope -> BigInt,
        url -> Text,
        secret -> Text,
        types -> Text,
        base -> Text,
        created_at -> BigInt,
        queued_event -> BigInt,
        queued_part -> BigInt,
    }
}

diesel::table! {
    deliveries (id) {
        id -> BigInt,
        webhook_id -> BigInt,
        event_id -> Nullable<BigInt>,
        part -> BigInt,
        queued_at -> BigInt,
        state -> Text,
        due_at -> Nullable<BigInt>,
        tries -> BigInt,
        first_tried_at -> Nullable<BigInt>,
        last_tried_at -> Nullable<BigInt>,
        outcome -> Text,
    }
}

diesel::table! {
    abuse_reports (id) {
        id -> BigInt,
        link_id -> BigInt,
        reporter -> BigInt,
        reason -> Text,
        target -> Text,
        reported_at -> BigInt,
    }
}

diesel::allow_tables_to_appear_in_same_query!(links, link_keys, link_tags, click_counts);
diesel::allow_tables_to_appear_in_same_query!(users, credentials, identities, teams, team_members);
