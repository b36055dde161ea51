require 'json'

module PuppetX
  module Shop
    def self.read(path) = JSON.parse(File.read(path))
  end
end
