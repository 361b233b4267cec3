# The roles that columns play in each kind of file, and their usual headers, best first.
both:
  date:
    kind: date
    names: [Date, 日期, Order date, Invoice date, Sale date, Sales date,
      Transaction date, Count date, Snapshot date, 销售日期, 订单日期, 交易日期, 盘点日期, 库存日期,
      下单时间, 时间, Day, Week]
  region:
    kind: text
    names: [Region, 区域, 大区, 地区, 销售区域, Sales region, Area, Territory, Market,
      Country, 国家, Province, 省份, State, City, 城市]
  category:
    kind: text
    names: [Category, 品类, Product category, Product line, 类别, 类目, 分类, 商品类别, 产品类别]
  product:
    kind: text
    names: [Product, Product name, 商品名称, 产品名称, 商品, 产品, Description, Item, Lineitem name,
      SKU, Stock code]

sales:
  quantity:
    kind: number
    names: [Quantity, 销量, 销售数量, 数量, Qty, Units sold, Units]
  price:
    kind: number
    names: [Unit price, 单价, Price, 售价, 价格]
  amount:
    kind: number
    names: [Sales, 销售额, Sales amount, 销售金额, Net sales, Revenue, Amount, 金额,
      销售收入, 营业额, Turnover, Total sales, Line total, Total, Total price, 实付金额, 总金额]

stock:
  value:
    kind: number
    names: [Stock value, Inventory value, 库存金额]
  stock:
    kind: number
    names: [Stock, 库存, Inventory, 库存量, 库存数量, 期末库存, Closing stock, Stock level,
      On hand, Stock on hand, Quantity on hand, Quantity, Qty, 数量, Units]
