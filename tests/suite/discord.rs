//! The Discord bot, against a stand-in for Discord.

use std::fs;

use campaign_ledger::pb;
use serde_json::{Value, json};

use crate::support::{
    eventually, for_seeds,
    group::{ANN, GM, Group, STRANGER, shown},
    random::{Dealer, SECRETS, rule_set},
    server::{ADMIN, Server},
    stand_in::{APPLICATION, Fault},
    words::{number, rows},
};

fn playing() -> Group {
    Group::bound(Server::playing(), "ama")
}

fn times(posts: &[String], text: &str) -> usize {
    posts.iter().filter(|post| post.contains(text)).count()
}

#[test]
fn only_a_pairing_code_makes_a_gm_and_only_once_and_the_bot_keeps_no_admin_token() {
    let mut group = Group::beside(Server::playing());
    group.start();
    assert!(group.log().contains(&format!("authorize?client_id={APPLICATION}&")));
    assert!(group.says(STRANGER, "link", &format!("user={ANN} characters=ama")).contains("bound to no campaign"));
    assert!(group.says(STRANGER, "bind", "code=guess").contains("has ended"));
    for token in [ADMIN, &group.server.api.invite("role=ROLE_GM").0.token] {
        assert!(group.says(GM, "bind", &format!("code={token}")).contains("no pairing code"));
    }
    let code = group.code();
    assert!(group.says(GM, "bind", &format!("code={code}")).contains("you are its GM"));
    assert!(group.says(STRANGER, "bind", &format!("code={code}")).contains("has ended"));

    assert!(group.says(STRANGER, "link", &format!("user={ANN} characters=ama")).contains("not linked"));
    group.says(GM, "link", &format!("user={ANN} characters=ama"));
    for (name, fields) in
        [("link", "user=33 characters=ama"), ("unlink", "user=11"), ("unbind", ""), ("advance", "span=3"), ("undo", "")]
    {
        assert!(group.says(ANN, name, fields).contains("the GM's"), "{name}");
    }
    let file = group.server.home.path().join("bot/bot.json");
    assert!(!fs::read_to_string(&file).unwrap().contains(ADMIN) && !group.log().contains(&code));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&file.metadata().unwrap().permissions()) & 0o777, 0o600);
    assert!(String::from_utf8_lossy(&group.command().output().unwrap().stderr).contains("another bot is using"));

    group.says(GM, "unlink", &format!("user={ANN}"));
    assert!(group.says(ANN, "request", "kind=visit npc=mira").contains("not linked"));
    group.says(GM, "unbind", "");
    let tokens = group.server.api.call("AccessService/ListTokens", json!({})).unwrap();
    let made =
        Vec::from_iter(rows(&tokens["tokens"]).iter().filter(|token| token["name"].to_string().contains("Discord")));
    assert!(made.len() == 4 && made.iter().all(|token| token["revoked"] == true), "{tokens}");
}

#[test]
fn a_week_of_trust_and_risk_is_played_from_discord() {
    let mut server = Server::playing();
    server.stop();
    server.flags = vec!["--public-url".into(), server.api.url.clone()];
    server.start().unwrap();
    server.api.when("addNpc name=Miriam");
    let group = Group::bound(server, "ama");
    assert_eq!(group.completes(ANN, "request", "npc=mi"), ["id:mira"]);
    assert_eq!(group.completes(GM, "request", "npc=mi"), ["id:mira", "id:miriam"]);
    assert!(group.says(ANN, "request", "kind=task npc=id:miriam text=x").contains("no NPC matches"));
    group.says(ANN, "request", "kind=task npc=id:mira text='forge a writ'");
    group.says(ANN, "request", "kind=visit npc=mira");
    assert_eq!(group.completes(GM, "approve", "request=forge"), ["request-1"]);
    assert!(group.says(GM, "approve", "request=request-1 risk=3 skill=Forgery cr=77").contains("CR 77"));
    group.says(GM, "decline", "request=2 reason=away");
    let contacts = group.says(ANN, "contacts", "");
    assert!(contacts.contains("Mira: 3 Reliable") && contacts.contains("forge a writ"), "{contacts}");
    assert!(group.says(GM, "find", "words=forgery").contains("Forgery +3"));
    assert!(group.says(STRANGER, "find", "words=forgery").contains("Nothing matches"));

    let offer = group.asks(ANN, "negotiate", "task=forge");
    let before = group.server.api.state();
    assert!(shown(&offer).lines().count() > 1 && before["tasks"][0]["status"] == "TASK_STATUS_PROPOSED", "{offer}");
    assert!(group.presses(STRANGER, &offer).contains("has ended"));
    let clicks = [(); 3].map(|()| group.click(ANN, &offer)).map(|token| shown(&group.answer_to(&token)));
    assert!(clicks[0].contains("Mira") && clicks.iter().all(|told| *told == clicks[0]), "{clicks:?}");
    let events = group.server.api.events().unwrap();
    let [rolled] = Vec::from_iter(events.iter().filter(|event| !event["negotiationRolled"].is_null()))[..] else {
        panic!()
    };
    assert_eq!(rolled["actor"], "ann on Discord");
    assert!(group.says(ANN, "why", "").contains("+5 Diplomacy"));
    group.says(ANN, "dispute", &format!("event={} claim=unfair", number(&rolled["sequence"])));
    assert!(group.says(ANN, "recap", "").contains("forge a writ"));
    assert!(group.says(ANN, "signin", "").contains(&format!("<{}/sign-in#", group.server.api.url)));

    let stale = group.asks(GM, "undo", "");
    group.presses(GM, &group.asks(GM, "advance", "span=1"));
    assert!(group.presses(GM, &stale).contains("didn't work"));
    group.presses(GM, &group.asks(GM, "undo", "reason=slip"));
    let posts = group.feed_until("Undone");
    assert_eq!((posts.len(), times(&posts, "77"), times(&posts, "sign-in")), (8, 0, 0), "{posts:#?}");
    assert!(posts[4].contains("🎲") && posts[4].contains("ann on Discord"), "{}", posts[4]);
}

#[test]
fn a_contact_is_bought_and_used_only_on_the_terms_that_were_shown() {
    let server = Server::started(&[]);
    server.api.create("CONTACT_POINTS");
    server.api.act(
        [
            "addCharacter name=Ama level=9 pointsSheet.charismaModifier=2 pointsSheet.persuasion=6",
            "addNpc name=Doc pointsSheet.types=[Medical]",
            "recordEncounter character=ama npc=doc disposition=DISPOSITION_ALLY contributed=true offerNow=true",
            "adjustHeroPoints character=ama change=1",
            "startSession",
        ]
        .map(String::from),
    );
    let group = Group::bound(server, "ama");
    let offer = group.asks(ANN, "buy", "npc=doc level=3");
    assert!(shown(&offer).contains("3 contact points"), "{offer}");
    group.server.api.when("updateNpc npc=doc pointsSheet.influence=4");
    let changed = group.answer_to(&group.click(ANN, &offer));
    assert!(
        shown(&changed).contains("terms have changed")
            && group.server.api.state()["characters"][0]["contactPoints"] == 16
    );
    assert!(group.presses(ANN, &changed).contains("level 3 contact"));
    assert!(group.presses(ANN, &group.asks(ANN, "use", "how=service npc=doc text=stitches")).contains("(Medical)"));
    group.server.api.act(["endSession", "startSession"].map(String::from));
    assert!(group.presses(ANN, &group.asks(ANN, "use", "how=call npc=doc")).contains("hero point"));
    assert!(group.says(ANN, "signin", "").contains("no address that you could reach"));
}

#[test]
fn trouble_and_its_deadline_mention_the_player_and_nobodys_text_mentions_anyone_or_is_markup() {
    let group = playing();
    let api = &group.server.api;
    let text = "# @everyone <@11> **b** [x](https://x.example) ||s|| `c`\n> q";
    api.call("LedgerService/Execute", json!({"command": {"addNote": {"text": text}}})).unwrap();
    api.when("setTrust character=ama npc=mira trust=5 reason=so");
    api.when("proposeTask task=t character=ama npc=mira description=x risk=5 skill=Forgery cr=9");
    api.when("negotiate task=t @character=20 @contact=1");
    api.when("advanceTime days=1 @task/t=1");
    group.feed_until("in trouble");
    api.when("advanceTime days=90 stopOnTrouble=true");
    group.feed_until("Today is the last day for Ama to save Mira");

    let posts = group.world().posts.clone();
    let mentioning = Vec::from_iter(posts.iter().filter(|post| post["allowed_mentions"]["users"] != json!([])));
    assert_eq!(mentioning.len(), 2, "{posts:#?}");
    assert!(
        mentioning
            .iter()
            .all(|post| post["allowed_mentions"]["users"] == json!([ANN]) && shown(post).starts_with("<@22>"))
    );
    let escaped = "\\# @\u{200b}everyone \\<@\u{200b}11\\> \\*\\*b\\*\\* \\[x\\](https:\\/\\/x.example) \\|\\|s\\|\\| \\`c\\` \\> q";
    assert!(posts[0]["content"].as_str().unwrap().contains(escaped), "{}", posts[0]);
}

#[test]
fn the_feed_posts_each_action_once_through_limits_lost_answers_crashes_and_a_long_absence() {
    let mut group = playing();
    let api = group.server.api.clone();
    let note = |text: &str| drop(api.when(&format!("addNote text={text}.")));
    let faults =
        [Fault::Limited { global: true }, Fault::Limited { global: false }, Fault::Status(500), Fault::LostAnswer];
    group.world().faults.extend(faults);
    (0..8).for_each(|n| note(&format!("first{n}")));
    assert_eq!(group.feed_until("first7").len(), 8);

    let mut crash_in_mid_post = |text: &str, age: i64| {
        group.world().faults.push_back(Fault::Hang);
        note(text);
        group.feed_until(text);
        group.kill();
        let file = group.server.home.path().join("bot/bot.json");
        let mut kept: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let sent_at = &mut kept["channels"]["77"]["place"]["sent_at"];
        *sent_at = json!(sent_at.as_i64().unwrap() - age);
        fs::write(file, kept.to_string()).unwrap();
        // Discord forgets a nonce.
        group.world().posts.iter_mut().filter(|_| age > 0).for_each(|post| post["nonce"] = Value::Null);
        group.start();
        note(&format!("after-{age}"));
        assert_eq!(times(&group.feed_until(&format!("after-{age}")), text), 1);
    };
    crash_in_mid_post("fresh", 0);
    crash_in_mid_post("stale", 3_600);

    group.kill();
    let before = group.world().posts.len();
    (0..200).for_each(|n| note(&format!("away{n}")));
    group.start();
    let posts = group.feed_until("away199");
    assert!(posts.len() - before <= 9 && times(&posts[before..], "actions went by") == 1, "{posts:#?}");

    group.server.kill();
    group.server.start().unwrap();
    note("back");
    assert_eq!(group.feed_until("back").len(), posts.len() + 1);
    let world = group.world();
    assert_eq!((world.identifies, world.resumes), (1, 3));
}

#[test]
fn a_channel_that_refuses_is_not_asked_again_at_once() {
    let group = playing();
    group.world().faults.push_back(Fault::Status(403));
    group.server.api.when("startSession");
    eventually("the cause is logged", || group.log().contains("Missing Access"));
    group.server.api.when("endSession");
    (0..20).for_each(|_| drop(group.says(ANN, "contacts", "")));
    assert_eq!(group.world().tries, 1);
}

#[cfg(unix)]
#[test]
fn it_answers_in_time_while_the_ledger_hangs_and_a_repeated_interaction_runs_once() {
    let group = playing();
    let signal = |name: &str| {
        let id = group.server.process.as_ref().unwrap().id();
        assert!(
            std::process::Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success()
        );
    };
    signal("STOP");
    let token = group.type_command(ANN, "request", "kind=visit npc=mira");
    let repeat = group.world().events.last().cloned();
    group.world().events.extend(repeat);
    assert_eq!(group.completes(ANN, "request", "npc=mi"), [""; 0]);
    assert!(group.world().exchanges[&token].first.is_some());
    signal("CONT");
    assert!(shown(&group.answer_to(&token)).contains("asks to visit"));
    assert_eq!(rows(&group.server.api.state()["requests"]).len(), 1);
}

#[test]
fn it_resumes_its_session_and_stops_for_good_with_the_cause_when_discord_will_not_have_it() {
    let mut group = playing();
    for (resumes, code) in [(1, 0), (2, 4000)] {
        group.world().close = Some(code);
        eventually("it resumes", || group.world().resumes == resumes);
        assert!(group.says(ANN, "contacts", "").contains("Mira"));
    }
    group.world().close = Some(4004);
    assert_eq!(group.exit_code(), Some(78));
    assert!(group.log().contains("refuses the bot's token") && group.world().identifies == 1);

    let refused = |command: &mut std::process::Command| {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(78));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refused(group.command().env("CAMPAIGN_LEDGER_BOT_TOKEN", "wrong")).contains("refuses the bot's token"));
    assert!(refused(group.command().env_remove("CAMPAIGN_LEDGER_BOT_TOKEN")).contains("--bot-token-file"));
    group.world().sessions_used = 950;
    assert!(refused(&mut group.command()).contains("only 50 more sessions"));
}

#[test]
fn no_public_message_and_no_answer_to_a_player_holds_a_secret() {
    for_seeds(2, |seed, rng| {
        let server = Server::started(&[]);
        server.api.create(rule_set(seed * 2));
        server.api.when("addCharacter name=Ama level=5");
        let group = Group::bound(server, "ama");
        let api = &group.server.api;
        let mut told = Vec::new();
        for step in 1..=140 {
            let state: pb::State = serde_json::from_value(api.state()).unwrap();
            let _may_be_refused =
                api.call("LedgerService/Execute", Dealer { rng, state: &state, secrets: SECRETS }.request());
            if step % 7 == 0 {
                let _may_be_refused =
                    api.attempt(&format!("amend sequence={} gmNote={}", state.sequence, SECRETS.word));
                api.when(&format!("addNote text=mark{step}."));
                group.feed_until(&format!("mark{step}."));
                let why = format!("event={}", state.sequence);
                told.extend(
                    [("why", &*why), ("find", "words=zzy"), ("contacts", ""), ("recap", "")]
                        .map(|(name, fields)| group.says(ANN, name, fields)),
                );
                told.extend(group.completes(ANN, "request", "npc=z"));
            }
        }
        assert!(group.says(GM, "find", "words=zzy").contains(SECRETS.word));
        let posts = Vec::from_iter(group.world().posts.iter().map(shown));
        assert!(posts.len() > 60);
        assert_eq!(posts.iter().chain(&told).find(|text| text.contains(SECRETS.word) || text.contains("CR ")), None);
    });
}

#[test]
fn a_redaction_edits_the_posts_that_had_the_words_also_after_a_restart_and_a_lift_edits_them_back() {
    let mut group = playing();
    let api = group.server.api.clone();
    let task = api.when("proposeTask character=ama npc=mira description='call 555 0100' risk=1 skill=Forgery");
    api.when("negotiate task=call-555-0100 @character=20 @contact=1");
    api.when("cancelTask task=call-555-0100");
    api.when("addNote text=unrelated");
    assert_eq!(times(&group.feed_until("unrelated"), "555"), 3);
    group.kill();
    group.world().posts[2] = json!({"content": "", "deleted": true});
    let redact = format!("redactEvent sequence={} reason=private", task["sequence"]);
    api.when(&redact);
    group.start();
    api.when("addNote text=later");
    group.feed_until("later");
    eventually("the posts are edited", || group.world().edits >= 3);
    let posts = group.feed_until("later");
    assert_eq!(
        (times(&posts, "555"), times(&posts, "[redacted]"), times(&posts, "unrelated")),
        (0, 2, 1),
        "{posts:#?}"
    );
    assert!(!fs::read_to_string(group.server.home.path().join("bot/bot.json")).unwrap().contains("call"));
    api.when(&format!("{redact} lift=true"));
    eventually("the words are back", || times(&group.feed_until("again"), "555") == 2);
}
