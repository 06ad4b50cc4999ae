//! Verdicts on user agents, one or two for each rule.

use super::*;

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) \
    AppleWebKit/605.1.15 (KHTML, like Gecko)";
const BLINK: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0";

fn classify(user_agent: &str) -> Agent {
    let agent = judge(user_agent);
    if let Agent::Person { browser, system, device } = agent {
        let can_be_in_a_rule = browsers().contains(&browser)
            && systems().contains(&system)
            && DEVICES.contains(&device);
        assert!(can_be_in_a_rule, "{agent:?}");
    }
    agent
}

#[test]
fn crawlers_libraries_and_link_previews_are_bots() {
    for bot in [
        "",
        "curl/8.5.0",
        "python-requests/2.32.3",
        "Go-http-client/2.0",
        "okhttp/4.12.0",
        "node",
        "Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.19045; en-US) PowerShell/7.4.2",
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
        "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
        "WhatsApp/2.23.20.0 A",
        "TelegramBot (like TwitterBot)",
        "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
        "facebookexternalhit/1.1",
        "Mastodon/4.3.0 (http.rb/5.2.0; +https://social.example/)",
        "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) \
         Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
        "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 HeadlessChrome/126.0.0.0 Safari/537.36",
    ] {
        assert_eq!(classify(bot), Agent::Bot, "{bot}");
    }
}

#[test]
fn browsers_and_in_app_browsers_are_people() {
    let android = |model, end| format!("Mozilla/5.0 (Linux; Android 14; {model}) {BLINK} {end}");
    let windows = format!("Mozilla/5.0 (Windows NT 10.0; Win64; x64) {BLINK} Safari/537.36");
    let cases = [
        (windows.clone(), ["Chrome", "Windows", "desktop"]),
        (format!("{windows} Edg/126.0.0.0"), ["Edge", "Windows", "desktop"]),
        (
            "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0".into(),
            ["Firefox", "Linux", "desktop"],
        ),
        (format!("{IPHONE} Version/17.5 Mobile/15E148 Safari/604.1"), ["Safari", "iOS", "phone"]),
        (format!("{IPHONE} Mobile/15E148 Instagram 339.0.3"), ["Instagram", "iOS", "phone"]),
        (format!("{IPHONE} Mobile/15E148 [FBAN/FBIOS;FBAV/470.0]"), ["Facebook", "iOS", "phone"]),
        (format!("{IPHONE} Mobile/15E148 Twitter for iPhone/10.48"), ["X", "iOS", "phone"]),
        (android("CUBOT P80", "Mobile Safari/537.36"), ["Chrome", "Android", "phone"]),
        (android("SM-X710", "Safari/537.36"), ["Chrome", "Android", "tablet"]),
        (
            android("K", "Mobile Safari/537.36 Telegram-Android/11.1"),
            ["Telegram", "Android", "phone"],
        ),
    ];
    for (user_agent, [browser, system, device]) in cases {
        assert_eq!(
            classify(&user_agent),
            Agent::Person { browser, system, device },
            "{user_agent}"
        );
    }
}

#[test]
fn bots_that_add_themselves_to_a_browsers_user_agent_are_bots() {
    let chrome = format!("Mozilla/5.0 (X11; Linux x86_64) {BLINK} Safari/537.36");
    assert_ne!(classify(&chrome), Agent::Bot);
    for addition in [
        "(StatusCake)",
        "PingdomTMS/2020.2",
        "Site24x7",
        "RuxitSynthetic/1.0",
        "Uptime-Kuma/1.23",
        "Helper-User/1.0",
        "ExampleBot",
        "(robots welcome)",
        "(ops@example.de)",
        "(example.org/about)",
    ] {
        assert_eq!(classify(&format!("{chrome} {addition}")), Agent::Bot, "{addition}");
    }
    assert_eq!(classify(&chrome.replace("Gecko)", "Gecko; Example)")), Agent::Bot);
}

#[test]
fn an_at_sign_or_the_letters_of_bot_do_not_make_a_bot() {
    for (addition, browser) in [
        ("(Ecosia ios@10.1.2.2001)", "Ecosia"),
        ("Instagram 330.0.3 (iPhone14,3; iOS 17_5; en_IR@calendar=gregorian; en)", "Instagram"),
        ("Instagram 330.0.3 (iPhone14,3; iOS 17_5; ar_SA@numbers=latn; ar)", "Instagram"),
        ("[FBAN/FBIOS;FBCR/Orange Botswana]", "Facebook"),
        ("com.example.reader/2.0", "Webview"),
    ] {
        let verdict = classify(&format!("{IPHONE} Mobile/15E148 {addition}"));
        assert_eq!(
            verdict,
            Agent::Person { browser, system: "iOS", device: "phone" },
            "{addition}"
        );
    }
}

#[test]
fn a_browser_is_not_named_after_its_engine() {
    for (addition, browser) in [
        ("UCBrowser/13.4.0.1306", "UC Browser"),
        ("MQQBrowser/14.9", "QQ Browser"),
        ("MQQBrowser/6.2 MicroMessenger/8.0.49", "WeChat"),
        ("XiaoMi/MiuiBrowser/14.10.1", "Mi Browser"),
        ("HuaweiBrowser/15.0.4.312", "Huawei Browser"),
        ("Whale/3.4.5.2", "Whale"),
        ("Whale/1.0.0.0 NAVER(inapp; search; 2000; 12.6.1)", "Naver"),
        ("coc_coc_browser/130.0.188", "Coc Coc"),
        ("OPX/2.5", "Opera"),
    ] {
        let user_agent =
            format!("Mozilla/5.0 (Linux; Android 14; K) {BLINK} Mobile Safari/537.36 {addition}");
        let person = Agent::Person { browser, system: "Android", device: "phone" };
        assert_eq!(classify(&user_agent), person, "{addition}");
    }
    let stock = "Mozilla/5.0 (Linux; U; Android 4.1.2) AppleWebKit/534.30 Mobile Safari/534.30";
    assert!(matches!(classify(stock), Agent::Person { browser: "Android Browser", .. }));
}

#[test]
fn televisions_and_consoles_are_neither_desktops_nor_tablets() {
    for (platform, end, [system, device]) in [
        ("SMART-TV; Linux; Tizen 6.0", "TV Safari/537.36", ["Tizen", "tv"]),
        ("Web0S; Linux/SmartTV", "Safari/537.36", ["webOS", "tv"]),
        ("Linux; Android 9; AFTKA", "Safari/537.36", ["Android", "tv"]),
        ("Linux; Android 9; Moto G6 TV", "Mobile Safari/537.36", ["Android", "phone"]),
        ("Phone; OpenHarmony 5.0", "Safari/537.36 Mobile", ["HarmonyOS", "phone"]),
    ] {
        let verdict = classify(&format!("Mozilla/5.0 ({platform}) {BLINK} {end}"));
        assert_eq!(verdict, Agent::Person { browser: "Chrome", system, device }, "{platform}");
    }
    let console = "Mozilla/5.0 (PlayStation; PlayStation 5/2.26) AppleWebKit/605.1.15 Safari/605.1";
    assert!(matches!(classify(console), Agent::Person { device: OTHER, .. }));
}
