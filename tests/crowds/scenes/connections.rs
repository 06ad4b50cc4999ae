//! Connections that hold on without doing their part.

use futures_util::future::join_all;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpSocket, TcpStream};

use super::stage::Stage;
use crate::harness::{Client, sleep, within};

/// With a small buffer, so that the server soon has to wait for it.
async fn send_and_never_read(server: &Client, request: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    let address = server.url.trim_start_matches("http://").parse().unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    // The server may have cut it off already.
    let _ = stream.write_all(request.as_bytes()).await;
    stream
}

pub async fn unread_answers_are_bounded_and_cut_off(stage: &mut Stage) {
    stage.import_long_links(stage.pick(400, 1000));
    let user = stage.user();
    let requests = ["/api/v1/export", "/api/v1/links?limit=1000"].map(|path| stage.raw_get(path));
    let time = stage.crowd_time();
    let hold = async {
        let streams = join_all((0..60).map(|n| send_and_never_read(&user, &requests[n % 2]))).await;
        tokio::time::sleep(time * 2).await;
        streams
    };
    let mut streams = stage.beside(hold).await;
    within(60, "every unread answer is cut off", async || {
        streams.retain(|stream| stream.take_error().unwrap().is_none());
        streams.is_empty()
    })
    .await;

    let page = user.get("/api/v1/links?limit=300&q=long").await.is(200).json();
    assert_eq!(page["links"].as_array().unwrap().len(), 300);
    assert!(page["next_cursor"].is_string());
}

pub async fn unread_pipelines_are_bounded(stage: &mut Stage) {
    stage.import_long_links(1);
    let user = stage.user();
    user.visit("long0").await.is(301);
    let requests = "GET /long0 HTTP/1.1\r\nhost:t\r\n\r\n".repeat(4000);
    let time = stage.crowd_time();
    let hold = async {
        let _streams = join_all((0..60).map(|_| send_and_never_read(&user, &requests))).await;
        tokio::time::sleep(time).await;
    };
    stage.beside(hold).await;
}

pub async fn stalled_uploads_hold_up_no_other(stage: &mut Stage) {
    let user = stage.user().login("admin-crowd").await;
    let other = stage.node.login("bystander").await;
    let head = format!(
        "POST /-/import HTTP/1.1\r\nhost: test\r\ncookie: {}\r\ncontent-length: 8000000\r\n\
         content-type: multipart/form-data; boundary=b\r\n\r\n",
        user.cookie()
    );
    let half = head + &"x".repeat(4_000_000);
    let uploads = async {
        let _stalled = join_all((0..3).map(|_| send_and_never_read(&user, &half))).await;
        sleep(500).await;
        for client in [&other, &user] {
            client.upload("https://example.com/", "import").await.is(200).says("1 link imported");
        }
    };
    stage.beside(uploads).await;
}

pub async fn idle_connections_make_room(stage: &mut Stage) {
    stage.restart_under("--nofile=1024");
    let visitor = stage.user();
    let time = stage.crowd_time();
    let hold = async {
        let mut idle = Vec::new();
        for _ in 0..1100 {
            idle.push(visitor.idle_connection().await);
        }
        tokio::time::sleep(time).await;
    };
    stage.beside(hold).await;
}
