module github.com/bridgectl/bridgectl/bench

go 1.26.0
