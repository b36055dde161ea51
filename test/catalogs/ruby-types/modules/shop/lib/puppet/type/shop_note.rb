require 'puppet/resource_api'

Puppet::ResourceApi.register_type(
  name: 'shop_note',
  desc: 'A note on a door.',
  title_patterns: [{ pattern: /\A(?<floor>\d+)(-|:)(?<door>\w+)\z/, desc: 'Both.' }, { pattern: /(?<door>.*)/, desc: 'One.' }],
  attributes: {
    door: { type: 'String', desc: 'Which door.', behaviour: :namevar },
    floor: { type: 'String', desc: 'Which floor.', behaviour: :namevar },
    words: { type: 'String', desc: 'What it says.' }
  }
)
