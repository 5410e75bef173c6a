# yaml-language-server: $schema=../../docs/proxy.schema.json
# For @modelcontextprotocol/server-filesystem. A write rests on every file that the agent has read,
# since what it writes to one file often comes from another. It does not rest on searches and
# listings, which change whenever anyone adds a file.
target: filesystem

reads:
  list_*: { ignore: true }
  search_files: { ignore: true }
  directory_tree: { ignore: true }
  # Reading a file is enough to change this line.
  get_file_info: { exceptLines: ["accessed:"] }

writes:
  # A new folder overwrites nothing.
  create_directory: { restsOn: [], touches: [get_file_info] }
