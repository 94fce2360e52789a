"""ArcadeDB's Bolt listener on loopback, until standard input closes. It stands in for Neo4j."""

import os
import sys

from arcadedb_embedded.server import ArcadeDBServer

folder, password, bolt_port, http_port = sys.argv[1:]
config = {"host": "127.0.0.1", "http_port": int(http_port), "bolt_port": int(bolt_port)}
config["server_plugins"] = "Bolt:com.arcadedb.bolt.BoltProtocolPlugin"
server = ArcadeDBServer(folder, password, config, {"heap_size": "512m", "jvm_args": "-XX:TieredStopAtLevel=1"})
server.start()
server.create_database("firms")
print("ready", flush=True)
sys.stdin.read()
os._exit(0)
